//! isadex: a GPU instruction set explorer with an exact AMDGPU assembler and disassembler.

// The core carries facts that only the pages and commands ask for.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

pub mod amdgpu;
pub mod catalog;
pub mod input;
mod limits;

#[cfg(feature = "app")]
mod amd_spec;
#[cfg(feature = "app")]
mod atlas;
#[cfg(feature = "app")]
mod cli;
#[cfg(feature = "app")]
mod counters;
#[cfg(feature = "app")]
mod explorer;
mod gfx;
#[cfg(feature = "app")]
mod ingest;
#[cfg(feature = "app")]
mod lanes;
#[cfg(feature = "app")]
mod matrix;
#[cfg(feature = "app")]
mod search;
#[cfg(feature = "app")]
mod store;
#[cfg(feature = "app")]
mod summary;
#[cfg(feature = "app")]
mod tablegen;
#[cfg(feature = "app")]
mod web;

#[cfg(feature = "app")]
#[doc(hidden)]
pub use cli::main as run_command_line;
