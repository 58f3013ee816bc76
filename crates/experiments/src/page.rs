//! The frame of a self-contained HTML page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) fn page(title: &str, introduction: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { h1 { (title) } (introduction) }
                main { (body) }
            }
        }
    };
    page.into_string()
}

/// One of our own drawings, above its caption.
pub(crate) fn figure(svg: String, caption: &str) -> Markup {
    html! { figure { (PreEscaped(svg)) figcaption { (caption) } } }
}
