//! A table of plain text, written as Markdown, LaTeX or HTML.

use maud::{Html, html};

use crate::latex;
use crate::text::printable;

/// One entry of a table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub text: String,
    pub bold: bool,
}

impl<T: Into<String>> From<T> for Entry {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            bold: false,
        }
    }
}

/// The first column names the rows and is aligned left; the rest hold numbers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<Entry>>,
    pub note: String,
}

impl Table {
    pub fn new<T: ToString>(title: impl Into<String>, header: impl IntoIterator<Item = T>) -> Self {
        Self {
            title: title.into(),
            header: header.into_iter().map(|name| name.to_string()).collect(),
            ..Self::default()
        }
    }

    pub fn push<T: Into<Entry>>(&mut self, row: impl IntoIterator<Item = T>) {
        self.rows.push(row.into_iter().map(Into::into).collect());
    }

    /// The header and the rows as escaped text.
    fn lines(&self, escape: fn(&str) -> String, bold: fn(String) -> String) -> Vec<Vec<String>> {
        let header = self.header.iter().map(|name| escape(name)).collect();
        let write = |entry: &Entry| match entry.bold {
            true => bold(escape(&entry.text)),
            false => escape(&entry.text),
        };
        let rows = self.rows.iter().map(|row| row.iter().map(write).collect());
        std::iter::once(header).chain(rows).collect()
    }

    /// Padded, so that it also reads well on a terminal.
    pub fn markdown(&self) -> String {
        let mut lines = self.lines(escape_markdown, |text| format!("**{text}**"));
        let widths: Vec<usize> = (0..self.header.len())
            .map(|column| {
                let lengths = lines.iter().map(|line| line[column].chars().count());
                lengths.fold(3, usize::max)
            })
            .collect();
        let rule = |(column, width): (usize, &usize)| match column == 0 {
            true => "-".repeat(*width),
            false => "-".repeat(width - 1) + ":",
        };
        lines.insert(1, widths.iter().enumerate().map(rule).collect());

        let mut out = format!("### {}\n\n", escape_markdown(&self.title));
        for line in &lines {
            for (column, (text, width)) in line.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width - text.chars().count());
                out += &match column == 0 {
                    true => format!("| {text}{padding} "),
                    false => format!("| {padding}{text} "),
                };
            }
            out += "|\n";
        }
        if !self.note.is_empty() {
            out += &format!("\n{}\n", escape_markdown(&self.note));
        }
        out
    }

    /// A float that needs no package beyond `graphicx`, which shrinks a wide table to the line.
    pub fn latex(&self) -> String {
        let lines = self.lines(latex::escape, |text| format!("\\textbf{{{text}}}"));
        let lines: Vec<String> = lines.iter().map(|line| line.join(" & ")).collect();
        let numbers = "r".repeat(self.header.len() - 1);
        // LaTeX numbers its tables itself.
        let numbered = self.title.strip_prefix("Table ");
        let caption = numbered.and_then(|rest| rest.split_once(". "));
        format!(
            "\\begin{{table}}[htbp]\n\\centering\n\\caption{{{caption}}}\n\
             \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
             \\begin{{tabular}}{{l{numbers}}}\n\\hline\n{header} \\\\\n\\hline\n{body} \\\\\n\
             \\hline\n\\end{{tabular}}}}\n\\par\\smallskip{{\\footnotesize {note}\\par}}\n\
             \\end{{table}}\n",
            caption = latex::escape(caption.map_or(&self.title, |(_, title)| title)),
            header = lines[0],
            body = lines[1..].join(" \\\\\n"),
            note = latex::escape(&self.note),
        )
    }

    pub fn html(&self) -> Html {
        html! {
            figure.table {
                h3 { (self.title) }
                div.scroll { table {
                    thead { tr {
                        @for name in &self.header { th { (printable(name)) } }
                    } }
                    tbody { @for row in &self.rows { tr {
                        @for entry in row {
                            @let text = printable(&entry.text);
                            @if entry.bold { td.best { strong { (text) } } } @else { td { (text) } }
                        }
                    } } }
                } }
                @if !self.note.is_empty() { figcaption { (printable(&self.note)) } }
            }
        }
    }
}

pub(crate) fn markdown(tables: &[Table]) -> String {
    let tables: Vec<String> = tables.iter().map(Table::markdown).collect();
    tables.join("\n")
}

pub(crate) fn latex(tables: &[Table]) -> String {
    let tables: Vec<String> = tables.iter().map(Table::latex).collect();
    format!(
        "% To \\input in a document with \\usepackage{{graphicx}}.\n\n{}",
        tables.join("\n")
    )
}

fn escape_markdown(text: &str) -> String {
    let mut out = String::new();
    for character in printable(text).chars() {
        match character {
            // Not every Markdown takes a backslash before these.
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str) -> Table {
        let mut table = Table::new("Table 2. Accuracy", ["Data", "Score"]);
        let best = Entry {
            text: "1 ± 2".into(),
            bold: true,
        };
        table.push([name.into(), best]);
        table
    }

    #[test]
    fn markdown_is_padded_and_aligned() {
        let expected = "### Table 2. Accuracy\n\n\
                        | Data  |     Score |\n\
                        | ----- | --------: |\n\
                        | heart | **1 ± 2** |\n";
        assert_eq!(table("heart").markdown(), expected);
    }

    #[test]
    fn names_stay_text() {
        let table = table("[a]|<b>_\\input{x}\n50%&");
        let markdown = r"| \[a\]\|&lt;b&gt;\_\\input{x} 50%&amp; |";
        assert!(table.markdown().contains(markdown));
        let latex = r"{[}a{]}\textbar{}\textless{}b\textgreater{}\_\textbackslash{}input\{x\} 50\%\& & \textbf{1 $\pm$ 2}";
        assert!(table.latex().contains(latex));
        assert!(table.latex().contains(r"\caption{Accuracy}"));
        let html = r"[a]|&lt;b&gt;_\input{x} 50%&amp;";
        assert!(table.html().into_string().contains(html));
    }
}
