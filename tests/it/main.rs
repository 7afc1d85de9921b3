//! Integration tests, in one binary so that they link once.
#![cfg(feature = "app")]

mod code;
mod lookup;
mod state;
