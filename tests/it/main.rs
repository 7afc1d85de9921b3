//! Integration tests, in one binary so that they link once.
#![cfg(feature = "app")]

mod code;
mod kept;
mod layers;
mod lookup;
#[path = "../support/server.rs"]
mod server;
mod serving;
mod state;
mod stored;
