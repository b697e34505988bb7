//! Some keys of a batch, in a form that needs no GIL.

use coucal::front_end::{KeyForms, KeyParser, Spelling};
use coucal::{Filter, InsertError, InvalidKey, Key, KeyType, Prehashed};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{self, reserve};
use crate::keys::{self, PyKey};

/// How keys are to be read.
#[derive(Clone, Copy)]
pub struct Reader {
    pub parser: KeyParser,
    /// For lookups and removals under a key type, the filter must see the text itself.
    keeps_text: bool,
}

impl Reader {
    pub fn to_store(parser: KeyParser) -> Self {
        Self { parser, keeps_text: false }
    }

    pub fn to_find(parser: KeyParser) -> Self {
        Self { parser, keeps_text: parser.key_type != KeyType::Text }
    }

    /// The fields of a tuple are never parsed.
    pub fn for_fields(self) -> Self {
        Self::to_store(KeyParser { key_type: KeyType::Text, ..self.parser })
    }
}

/// Each row has an element in `hashes`, or else each has one in `spelled`.
pub struct Rows {
    pub reader: Reader,
    pub hashes: Vec<Prehashed>,
    pub spelled: Vec<PyKey<'static>>,
    /// The rows that have no key, in rising order.
    pub missing: Vec<usize>,
    pub forms: KeyForms,
    invalid: Option<InvalidKey>,
}

impl Rows {
    pub fn new(reader: Reader, rows: usize) -> PyResult<Self> {
        let (mut hashes, mut spelled) = (Vec::new(), Vec::new());
        if reader.keeps_text { reserve(&mut spelled, rows) } else { reserve(&mut hashes, rows) }?;
        Ok(Self { reader, hashes, spelled, missing: Vec::new(), forms: KeyForms::NONE, invalid: None })
    }

    pub fn len(&self) -> usize {
        self.hashes.len() + self.spelled.len()
    }

    #[inline(always)]
    pub fn push(&mut self, key: Option<impl Key>) {
        match key {
            Some(key) if self.reader.parser.key_type == KeyType::Text => {
                self.hashes.push(Prehashed(key.stable_hash(self.reader.parser.seed)));
                self.forms = self.forms | key.form();
            }
            Some(key) => self.push_typed(&key),
            None => {
                self.missing.push(self.len());
                self.push_typed(&Prehashed(0));
            }
        }
    }

    fn push_typed(&mut self, key: &impl Key) {
        let Reader { parser, keeps_text } = self.reader;
        let hash = match key.spelling() {
            _ if keeps_text => return self.spelled.push(PyKey::of(key, parser.seed)),
            Some(Spelling::Text(text)) => parser.hash(text),
            Some(Spelling::Bytes(bytes)) if parser.key_type == KeyType::TextIgnoreCase => parser.hash(bytes),
            _ => Ok(key.stable_hash(parser.seed)),
        };
        self.invalid = self.invalid.or(hash.err());
        self.hashes.push(Prehashed(hash.unwrap_or(0)));
    }

    /// The rows of some columns as tuples. One with a missing field is missing.
    pub fn of_fields(reader: Reader, columns: &[Self]) -> PyResult<Self> {
        let first = columns.first().ok_or_else(|| PyValueError::new_err("a frame with no columns has no keys"))?;
        let (mut rows, mut fields) = (Self::new(reader, first.len())?, vec![[0; 8]; columns.len()]);
        for at in 0..first.len() {
            fields.iter_mut().zip(columns).for_each(|(field, column)| *field = column.hashes[at].0.to_le_bytes());
            rows.push(Some(keys::tuple(&fields, reader.parser.seed)));
        }
        columns.iter().try_for_each(|column| rows.add_missing(column.missing.iter().copied())).map(|()| rows)
    }

    pub fn add_missing(&mut self, rows: impl Iterator<Item = usize>) -> PyResult<()> {
        reserve(&mut self.missing, rows.size_hint().0)?;
        self.missing.extend(rows);
        self.missing.sort();
        self.missing.dedup();
        Ok(())
    }

    pub fn append(&mut self, mut later: Self) -> PyResult<()> {
        let start = self.len();
        reserve(&mut self.missing, later.missing.len())?;
        reserve(&mut self.hashes, later.hashes.len())?;
        reserve(&mut self.spelled, later.spelled.len())?;
        self.missing.extend(later.missing.iter().map(|row| start + row));
        self.hashes.append(&mut later.hashes);
        self.spelled.append(&mut later.spelled);
        (self.forms, self.invalid) = (self.forms | later.forms, self.invalid.or(later.invalid));
        Ok(())
    }

    /// Leaves only the rows that have keys, and gives the numbers of the others. Text that did not parse is an error.
    pub fn drop_missing(&mut self) -> PyResult<Vec<usize>> {
        fn drop_rows<T>(list: &mut Vec<T>, rows: &[usize]) {
            let (mut rows, mut at) = (rows.iter().peekable(), 0..);
            list.retain(|_| at.next().is_some_and(|at| rows.next_if_eq(&&at).is_none()));
        }
        if let Some(invalid) = self.invalid {
            return Err(errors::of_insert(InsertError::InvalidKey(invalid)));
        } else if !self.missing.is_empty() {
            drop_rows(&mut self.hashes, &self.missing);
            drop_rows(&mut self.spelled, &self.missing);
        }
        Ok(std::mem::take(&mut self.missing))
    }

    pub fn look_up(&self, filter: &impl Filter, found: &mut [bool]) {
        if self.reader.keeps_text {
            filter.contains_many(&self.spelled, found)
        } else {
            filter.contains_many(&self.hashes, found)
        }
        self.missing.iter().for_each(|&row| found[row] = false);
    }
}
