//! A spell checker that keeps its word list in 12.5 bits a word. It misses one mistake in a thousand.
//!
//! `echo "A cuckoo's nesst" | cargo run --release -p coucal-examples --example spell_checker /usr/share/dict/words`

use std::collections::BTreeSet;
use std::{env, fs, io};

use anyhow::{Context, Result};
use coucal::{CuckooFilter, Layout};

/// Every word that is one deleted, swapped, changed or added letter away.
fn neighbours(word: &str) -> BTreeSet<String> {
    let mut neighbours = BTreeSet::new();
    for at in (0..=word.len()).filter(|&at| word.is_char_boundary(at)) {
        let (head, tail) = word.split_at(at);
        let mut letters = tail.chars();
        let (first, rest) = (letters.next(), letters.as_str());
        neighbours.insert(format!("{head}{rest}"));
        neighbours.extend(
            first.zip(letters.next()).map(|(first, second)| format!("{head}{second}{first}{}", letters.as_str())),
        );
        neighbours
            .extend(('a'..='z').flat_map(|letter| [format!("{head}{letter}{rest}"), format!("{head}{letter}{tail}")]));
    }
    neighbours
}

fn main() -> Result<()> {
    let path = env::args().nth(1).context("give a word list as the argument, and text on standard input")?;
    let list = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?.to_lowercase();
    let words: BTreeSet<&str> = list.trim_start_matches('\u{feff}').split_whitespace().collect();
    let mut dictionary = CuckooFilter::builder().capacity(words.len()).layout(Layout::SemiSorted).build()?;
    dictionary.insert_many(&Vec::from_iter(words))?;
    eprintln!("{} words in {} bytes", dictionary.len(), dictionary.size_in_bytes());

    for (number, line) in (1..).zip(io::stdin().lines()) {
        let line = line?.to_lowercase().replace('’', "'");
        let words = line.split(|c: char| !c.is_alphabetic() && c != '\'').map(|word| word.trim_matches('\''));
        for word in words.filter(|word| !word.is_empty() && !dictionary.contains(word)) {
            // Hundreds of guesses make one batch. Now and then a false positive is among the suggestions.
            let guesses = Vec::from_iter(neighbours(word));
            let mut found = vec![false; guesses.len()];
            dictionary.contains_many(&guesses, &mut found);
            let known: Vec<&str> =
                guesses.iter().zip(found).filter(|&(_, found)| found).map(|(guess, _)| guess.as_str()).collect();
            println!("line {number}: {word} -> {}", known.join(", "));
        }
    }
    Ok(())
}
