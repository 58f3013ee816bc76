//! `cargo xtask docs`: copy a run's tables and figures into the manual.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub fn run(results: &Path) -> Result<()> {
    let read = |path: &Path| {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let docs = crate::root().join("docs");
    let tables = read(&results.join("tables.md"))?;
    for page in ["reproduction.md", "performance.md"].map(|name| docs.join(name)) {
        fs::write(&page, refreshed(&read(&page)?, &tables))?;
    }
    for entry in fs::read_dir(results)? {
        let entry = entry?;
        if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "svg")
        {
            fs::copy(entry.path(), docs.join("figures").join(entry.file_name()))?;
        }
    }
    eprintln!("Updated the tables and figures in {}", docs.display());
    Ok(())
}

/// The page, with each section that `tables` also has, by its heading, taken from there.
fn refreshed(page: &str, tables: &str) -> String {
    let fresh = sections(tables);
    let newest = |old: String| {
        let new = fresh
            .iter()
            .find(|new| new.lines().next() == old.lines().next());
        new.unwrap_or(&old).trim_end().to_owned() + "\n"
    };
    sections(page)
        .into_iter()
        .map(newest)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The text cut before each heading of the second level or below.
fn sections(markdown: &str) -> Vec<String> {
    let lines: Vec<&str> = markdown.lines().collect();
    let sections = lines.chunk_by(|_, next| !next.starts_with("##"));
    sections.map(|lines| lines.join("\n")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_sections_of_the_run_are_replaced() {
        let page = "# Page\n\nprose\n\n### A\n\nold\n\n## Part\n\nprose\n\n### Nested\n\nkept\n";
        let tables = "### Other\n\nunused\n\n### A\n\nnew\n";
        assert_eq!(super::refreshed(page, tables), page.replace("old", "new"));
    }
}
