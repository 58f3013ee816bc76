//! The manual's Rust snippets, as doctests.
#![cfg(doctest)]

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/library.md")]
struct Library;

#[doc = include_str!("../../docs/gradient-descent.md")]
struct GradientDescent;
