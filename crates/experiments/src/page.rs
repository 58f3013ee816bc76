//! The frame of a self-contained HTML page.

use maud::{DOCTYPE, Html, html};

pub(crate) fn page(title: &str, introduction: Html, body: Html) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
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
pub(crate) fn figure(svg: String, caption: &str) -> Html {
    html! { figure { (Html::from_already_escaped(svg)) figcaption { (caption) } } }
}
