//! The library as its callers see it. One binary keeps the build short.

mod conformance;
mod drift;
mod forgetting;
mod frozen;
mod learned;
mod mathematics;
mod probabilities;
mod refusals;
mod saved;
mod search;
mod streams;
mod support;
mod worked;
