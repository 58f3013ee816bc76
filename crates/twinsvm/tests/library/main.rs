//! The library as its callers see it. One binary keeps the build short.

mod conformance;
mod frozen;
mod mathematics;
mod refusals;
mod saved;
mod search;
mod streams;
mod support;
mod worked;
