//! Any text as LaTeX that compiles without a package.

use unicode_normalization::UnicodeNormalization;

use crate::text::printable;

/// The letters and signs that mathematics mode has a command for.
#[rustfmt::skip]
const SYMBOLS: [(char, &str); 45] = [
    ('α', "\\alpha"), ('β', "\\beta"), ('γ', "\\gamma"), ('δ', "\\delta"), ('ε', "\\varepsilon"),
    ('ζ', "\\zeta"), ('η', "\\eta"), ('θ', "\\theta"), ('ι', "\\iota"), ('κ', "\\kappa"),
    ('λ', "\\lambda"), ('μ', "\\mu"), ('ν', "\\nu"), ('ξ', "\\xi"), ('π', "\\pi"), ('ρ', "\\rho"),
    ('σ', "\\sigma"), ('ς', "\\varsigma"), ('τ', "\\tau"), ('υ', "\\upsilon"), ('φ', "\\varphi"),
    ('χ', "\\chi"), ('ψ', "\\psi"), ('ω', "\\omega"), ('Γ', "\\Gamma"), ('Δ', "\\Delta"),
    ('Θ', "\\Theta"), ('Λ', "\\Lambda"), ('Ξ', "\\Xi"), ('Π', "\\Pi"), ('Σ', "\\Sigma"),
    ('Υ', "\\Upsilon"), ('Φ', "\\Phi"), ('Ψ', "\\Psi"), ('Ω', "\\Omega"), ('µ', "\\mu"),
    ('ℓ', "\\ell"), ('±', "\\pm"), ('×', "\\times"), ('−', "-"), ('∞', "\\infty"), ('²', "^2"),
    ('₁', "_1"), ('₂', "_2"), ('ο', "o"),
];

/// The combining marks that every font encoding has an accent for.
#[rustfmt::skip]
const ACCENTS: [(char, char); 12] = [
    ('\u{300}', '`'), ('\u{301}', '\''), ('\u{302}', '^'), ('\u{303}', '~'), ('\u{304}', '='),
    ('\u{306}', 'u'), ('\u{307}', '.'), ('\u{308}', '"'), ('\u{30a}', 'r'), ('\u{30b}', 'H'),
    ('\u{30c}', 'v'), ('\u{327}', 'c'),
];

pub(crate) fn escape(text: &str) -> String {
    printable(text).nfc().map(escape_character).collect()
}

fn escape_character(character: char) -> String {
    match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // At the start of a row these would be arguments of the `\\` before it.
        '[' | ']' | '*' => format!("{{{character}}}"),
        // After ? or ! it would join them into ¿ or ¡.
        '`' => "{`}".into(),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '–' => "--".into(),
        _ if character.is_ascii() => character.into(),
        _ => symbol(character)
            .or_else(|| accented(character))
            .unwrap_or_else(|| by_engine(character)),
    }
}

fn symbol(character: char) -> Option<String> {
    let (_, command) = SYMBOLS.iter().find(|(known, _)| *known == character)?;
    Some(format!("${command}$"))
}

fn accented(character: char) -> Option<String> {
    let [letter, mark] = character.nfd().collect::<Vec<_>>()[..] else {
        return None;
    };
    let (_, accent) = ACCENTS.iter().find(|(known, _)| *known == mark)?;
    letter
        .is_ascii_alphabetic()
        .then(|| format!("\\{accent}{{{letter}}}"))
}

/// XeLaTeX and LuaLaTeX get the character. pdfLaTeX would stop at it, and gets Latin letters.
fn by_engine(character: char) -> String {
    let latin = deunicode::deunicode_char(character).unwrap_or("?");
    let (code, latin) = (u32::from(character), escape(latin));
    format!("{{\\ifdefined\\Umathcode\\symbol{{{code}}}\\else{{}}{latin}\\fi}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_beyond_ascii_become_commands() {
        assert_eq!(escape("β ν-SVM"), r"$\beta$ $\nu$-SVM");
        assert_eq!(escape("Demšar cafe\u{301}"), r"Dem\v{s}ar caf\'{e}");
        assert_eq!(
            escape("Ж"),
            r"{\ifdefined\Umathcode\symbol{1046}\else{}Zh\fi}"
        );
        assert!(escape(&('\0'..='\u{ffff}').collect::<String>()).is_ascii());
    }
}
