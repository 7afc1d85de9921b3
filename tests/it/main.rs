//! Integration tests, in one binary so that they link once.
#![cfg(feature = "app")]

mod lookup;
mod state;
