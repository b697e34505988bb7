//! Keys that would be taken without complaint, and then never match what the user means them to.

use coucal::front_end::{KeyForms, ListFlags};
use coucal::{Filter, KeyType};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// What was in the tuples among some keys.
#[derive(Clone, Copy, Default)]
pub struct Fields {
    forms: KeyForms,
    /// Whether one had a single field, as does a row of a query for one column.
    has_lone_field: bool,
}

impl Fields {
    pub fn of_tuple(length: usize) -> Self {
        Self { has_lone_field: length == 1, ..Self::default() }
    }

    /// Takes note of one field, and of those within it.
    pub fn add(&mut self, forms: KeyForms, within: Self) {
        self.forms = self.forms | forms | within.forms;
    }

    pub fn join(&mut self, other: Self) {
        (self.forms, self.has_lone_field) = (self.forms | other.forms, self.has_lone_field | other.has_lone_field);
    }

    /// A key type does not reach into a tuple.
    pub fn check_to_store(self, key_type: KeyType) -> PyResult<()> {
        if key_type == KeyType::Text || !self.forms.has_any_of(KeyForms::TEXT) {
            return Ok(());
        }
        Err(PyValueError::new_err(format!(
            "a key of several fields cannot ignore case or have its text parsed, as the key type {key_type} asks. Fold or \
             convert each column yourself, and leave ignore_case and key_type out"
        )))
    }

    pub fn check_no_rows(self) -> PyResult<()> {
        let problem = "these keys are tuples of one value, as are the rows of a query, and would not match the value itself. \
                       Give [row[0] for row in rows], or a frame";
        if self.has_lone_field { Err(PyTypeError::new_err(problem)) } else { Ok(()) }
    }
}

fn is_only_text(forms: KeyForms) -> bool {
    forms == KeyForms::TEXT
}

/// A UUID is left out, since it is the same key as its bytes.
fn is_never_text(forms: KeyForms) -> bool {
    let values = KeyForms::INTEGERS | KeyForms::ADDRESSES | KeyForms::OTHER;
    forms != KeyForms::NONE && forms | values == values
}

/// Refuses a lookup that cannot match since one side is text and the other is not.
///
/// A program may well ask its own set of names about a number. So that is refused only for a whole column, which stands
/// for a join, or for a filter that the command line read from text.
pub fn check_lookup(filter: &impl Filter, forms: KeyForms, fields: Fields, is_column: bool) -> PyResult<()> {
    let (is_from_text, key_type) = (filter.list_flags().has(ListFlags::TIDIED), filter.key_type());
    let given = if is_from_text && key_type == KeyType::TextIgnoreCase { KeyForms::TEXT } else { filter.given() };
    let differ = |held: KeyForms, asked: KeyForms| {
        is_only_text(held) && (is_never_text(asked) || is_from_text && asked == KeyForms::UUIDS)
            || is_never_text(held) && is_only_text(asked)
    };
    let advice = "Convert one side, as with astype(str), or build the filter with a key type such as u64 or ip";
    if (is_column || is_from_text) && differ(given, forms) {
        return Err(PyTypeError::new_err(format!("the filter holds {given}, but these keys are {forms}. {advice}")));
    }
    // The command line reads every field of a key as its key type.
    let has_values = fields.forms | KeyForms::TEXT != KeyForms::TEXT;
    if is_from_text && key_type == KeyType::Text && given == KeyForms::OTHER && has_values {
        return Err(PyTypeError::new_err(format!(
            "each field of the filter's keys is text, and not all of these are. {advice}"
        )));
    } else if is_from_text {
        fields.check_to_store(key_type)?;
    }
    let values = KeyForms::TEXT | KeyForms::INTEGERS | KeyForms::ADDRESSES | KeyForms::UUIDS;
    let has_no_tuples = given != KeyForms::NONE && given | values == values;
    if has_no_tuples { fields.check_no_rows() } else { Ok(()) }
}
