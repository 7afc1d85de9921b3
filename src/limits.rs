//! Every cap on input, in one place. `docs/limits.md` states them for users.
