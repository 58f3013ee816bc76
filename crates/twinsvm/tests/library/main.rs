//! The library as its callers see it. One binary keeps the build short.

mod conformance;
mod drift;
mod forgetting;
mod frozen;
mod late;
mod learned;
mod mathematics;
mod probabilities;
mod reasons;
mod refusals;
mod saved;
mod search;
mod sparse;
mod splits;
mod streams;
mod support;
mod worked;
