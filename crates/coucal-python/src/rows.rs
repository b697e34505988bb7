//! Some keys of a batch, in a form that needs no GIL.

use coucal::front_end::{KeyForms, KeyParser, Spelling};
use coucal::{Filter, InsertError, InvalidKey, Key, KeyType, Prehashed};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{self, reserve};
use crate::keys::{self, NULL_FIELD, PyKey, RowKey};
use crate::mistakes::{self, Fields};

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
    /// Some rows, each with its [other hash](RowKey::other_hash).
    other_hashes: Vec<(usize, Prehashed)>,
    pub forms: KeyForms,
    fields: Fields,
    invalid: Option<InvalidKey>,
}

impl Rows {
    pub fn new(reader: Reader, rows: usize) -> PyResult<Self> {
        let (mut hashes, mut spelled) = (Vec::new(), Vec::new());
        if reader.keeps_text { reserve(&mut spelled, rows) } else { reserve(&mut hashes, rows) }?;
        let (missing, other_hashes, forms, fields) = Default::default();
        Ok(Self { reader, hashes, spelled, missing, other_hashes, forms, fields, invalid: None })
    }

    pub fn len(&self) -> usize {
        self.hashes.len() + self.spelled.len()
    }

    #[inline(always)]
    pub fn push(&mut self, key: Option<impl RowKey>) {
        let KeyParser { key_type, seed } = self.reader.parser;
        let Some(key) = key else {
            self.missing.push(self.len());
            return self.push_typed(&NULL_FIELD);
        };
        self.forms = self.forms | key.form();
        key.fields().into_iter().for_each(|fields| self.fields.join(fields));
        if let Some(hash) = key.other_hash(seed) {
            self.other_hashes.push((self.len(), Prehashed(hash)));
        }
        if key_type == KeyType::Text {
            self.hashes.push(Prehashed(key.stable_hash(seed)))
        } else {
            self.push_typed(&key)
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

    /// The rows of some columns as tuples. In a frame, one with a missing field is missing. In a struct it is a key.
    pub fn of_fields(reader: Reader, columns: &mut [Self], is_frame: bool) -> PyResult<Self> {
        let count = columns.first().ok_or_else(|| PyValueError::new_err("a frame with no columns has no keys"))?.len();
        let (mut rows, mut hashes, mut fields) =
            (Self::new(reader, count)?, vec![[0; 8]; columns.len()], Fields::default());
        for column in columns.iter_mut() {
            if column.len() != count {
                return Err(PyValueError::new_err("the columns of a key must all have one length"));
            }
            column.missing.iter().for_each(|&row| column.hashes[row] = NULL_FIELD);
            fields.add(column.forms, column.fields);
        }
        for at in 0..count {
            hashes.iter_mut().zip(&*columns).for_each(|(hash, column)| *hash = column.hashes[at].0.to_le_bytes());
            rows.push(Some(keys::tuple(&hashes, fields, reader.parser.seed)));
        }
        let mut with_gaps = columns.iter().filter(|_| is_frame);
        with_gaps.try_for_each(|column| rows.add_missing(column.missing.iter().copied())).map(|()| rows)
    }

    /// Makes these rows, which are the one field of a struct, stand for that struct. Its own nulls are still to be added.
    pub fn into_struct(mut self) -> Self {
        for row in self.missing.drain(..) {
            self.hashes.get_mut(row).into_iter().for_each(|hash| *hash = NULL_FIELD);
            self.spelled.get_mut(row).into_iter().for_each(|key| *key = PyKey::of(NULL_FIELD, 0));
        }
        self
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
        self.other_hashes.extend(later.other_hashes.iter().map(|&(row, hash)| (start + row, hash)));
        self.hashes.append(&mut later.hashes);
        self.fields.join(later.fields);
        self.spelled.append(&mut later.spelled);
        (self.forms, self.invalid) = (self.forms | later.forms, self.invalid.or(later.invalid));
        Ok(())
    }

    /// Refuses keys that would not be found as the user means them.
    pub fn check_to_store(&self) -> PyResult<()> {
        self.fields.check_no_rows().and(self.fields.check_to_store(self.reader.parser.key_type))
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
        self.other_hashes.clear();
        Ok(std::mem::take(&mut self.missing))
    }

    pub fn look_up(&self, filter: &impl Filter, is_column: bool, found: &mut [bool]) -> PyResult<()> {
        let forms = if self.missing.len() == self.len() { KeyForms::NONE } else { self.forms };
        mistakes::check_lookup(filter, forms, self.fields, is_column)?;
        if self.reader.keeps_text {
            filter.contains_many(&self.spelled, found)
        } else {
            filter.contains_many(&self.hashes, found)
        }
        self.other_hashes.iter().for_each(|&(row, hash)| found[row] |= filter.contains(hash));
        self.missing.iter().for_each(|&row| found[row] = false);
        Ok(())
    }
}
