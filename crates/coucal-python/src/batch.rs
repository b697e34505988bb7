//! Many keys at once, a piece at a time, and their answers in the matching form.

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};
use std::thread;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use coucal::Filter;
use coucal::front_end::KeyForms;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyList, PyTuple};

use crate::columns::Place;
use crate::mistakes::{self, Fields};
use crate::rows::{Reader, Rows};
use crate::{arrow, columns, lists};

/// The most rows of a piece. Ctrl-C is noticed between two.
const PIECE_ROWS: usize = 1 << 20;
const PIECE_OBJECTS: usize = 1 << 16;

/// The rows that one thread reads at a time, whose hashes stay in its cache.
const BLOCK_ROWS: usize = 1 << 13;

/// Fewer rows than this do not pay for starting a thread.
const ROWS_A_THREAD: usize = 1 << 17;

pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZeroUsize::get))
}

/// Does some jobs on as many threads as `rows` deserve. They end with the call, so a fork leaves none behind.
fn in_parallel<J: Send>(
    rows: usize,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> PyResult<()> + Sync,
) -> PyResult<()> {
    let jobs = Mutex::new(jobs);
    let work = || std::iter::from_fn(|| jobs.lock().ok()?.next()).try_for_each(&work);
    thread::scope(|scope| {
        // If no thread can be started, this one does all the work.
        let helpers = (1..(rows / ROWS_A_THREAD).min(cores()))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok());
        let helpers = Vec::from_iter(helpers);
        helpers
            .into_iter()
            .fold(work(), |outcome, helper| outcome.and(helper.join().expect("reading keys does not panic")))
    })
}

pub enum Piece {
    Read(Rows),
    Arrow(ArrayRef, Place),
}

impl Piece {
    pub fn len(&self) -> usize {
        match self {
            Self::Read(rows) => rows.len(),
            Self::Arrow(array, _) => array.len(),
        }
    }

    /// Appends the keys to `all`. It needs no GIL.
    pub fn append_to(self, all: &mut Rows) -> PyResult<()> {
        let (array, place, reader) = match self {
            Self::Read(rows) => return all.append(rows),
            Self::Arrow(array, place) => (array, place, all.reader),
        };
        let mut blocks = Vec::from_iter((0..array.len()).step_by(BLOCK_ROWS).map(|start| (start, None)));
        in_parallel(array.len(), blocks.iter_mut(), |(start, rows)| {
            columns::read(&array.slice(*start, BLOCK_ROWS.min(array.len() - *start)), reader, place)
                .map(|read| *rows = Some(read))
        })?;
        blocks.into_iter().filter_map(|(_, rows)| rows).try_for_each(|rows| all.append(rows))
    }

    /// It needs no GIL.
    pub fn look_up(
        &self,
        filter: &(impl Filter + Sync),
        reader: Reader,
        is_column: bool,
        found: &mut [bool],
    ) -> PyResult<()> {
        let (array, place) = match self {
            Self::Read(rows) => return rows.look_up(filter, is_column, found),
            Self::Arrow(array, place) => (array, *place),
        };
        in_parallel(array.len(), (0..).step_by(BLOCK_ROWS).zip(found.chunks_mut(BLOCK_ROWS)), |(start, found)| {
            let block = array.slice(start, found.len());
            // DuckDB hands a function its arguments as a struct.
            let lone_field = block.as_struct_opt().filter(|it| place == Place::Top && it.num_columns() == 1);
            let values = lone_field.map(|it| it.column(0)).filter(|field| field.null_count() == 0).unwrap_or(&block);
            let Some(integers) = columns::integers(values).filter(|_| block.null_count() < block.len()) else {
                return columns::read(&block, reader, place)?.look_up(filter, is_column, found);
            };
            mistakes::check_lookup(filter, KeyForms::INTEGERS, Fields::default(), is_column)?;
            filter.contains_many(integers, found);
            block.nulls().into_iter().flatten().zip(found).for_each(|(is_key, found)| *found &= is_key);
            Ok(())
        })
    }
}

type Take<'a> = &'a mut dyn FnMut(Piece) -> PyResult<()>;

/// Hands over the rows of one piece of `coucal._pieces`. At the top, a frame of one column stands for that column.
fn read_piece(piece: &Bound<'_, PyAny>, reader: Reader, is_top: bool, take: Take<'_>) -> PyResult<()> {
    let mut take = |read: Piece| piece.py().check_signals().and_then(|()| take(read));
    if let Ok(list) = piece.cast::<PyList>() {
        let mut starts = (0..list.len()).step_by(PIECE_OBJECTS);
        starts.try_for_each(|start| {
            take(Piece::Read(lists::read(list, start..list.len().min(start + PIECE_OBJECTS), reader)?))
        })
    } else if let Ok(columns) = piece.cast_exact::<PyTuple>() {
        if columns.len() == 1 && is_top {
            return read_piece(&columns.get_item(0)?, reader, false, &mut take);
        }
        // A frame within a frame is a struct, such as NumPy's nested records.
        take(Piece::Read(read_fields(columns, reader, is_top)?))
    } else if piece.is_instance_of::<PyTuple>() && piece.len()? == 2 {
        let (fields, nulls): (Bound<'_, PyTuple>, Vec<usize>) = piece.extract()?;
        let mut rows = match fields.len() {
            1 if is_top => read_column(&fields.get_item(0)?, reader)?.into_struct(),
            _ => read_fields(&fields, reader, false)?,
        };
        rows.add_missing(nulls.into_iter()).and_then(|()| take(Piece::Read(rows)))
    } else if piece.is_instance_of::<PyTuple>() {
        let (kind, rows, values, missing): (String, usize, PyBackedBytes, Option<PyBackedBytes>) = piece.extract()?;
        take(Piece::Arrow(columns::unpack(&kind, &values, missing.as_deref(), rows)?, Place::Within))
    } else {
        // Arrow exports a frame just as it does a column of structs.
        let is_frame = is_top && (piece.hasattr("columns")? || piece.hasattr("read_next_batch")?);
        arrow::each_chunk(piece, &mut |array| {
            let (array, place) = match array.as_struct_opt().filter(|_| is_frame).map(|frame| frame.columns()) {
                Some([column]) => (column, Place::Within),
                Some(_) => (&array, Place::Frame),
                None => (&array, if is_top { Place::Top } else { Place::Within }),
            };
            let slice = |start: usize| array.slice(start, PIECE_ROWS.min(array.len() - start));
            (0..array.len()).step_by(PIECE_ROWS).try_for_each(|start| take(Piece::Arrow(slice(start), place)))
        })
    }
}

fn read_column(piece: &Bound<'_, PyAny>, reader: Reader) -> PyResult<Rows> {
    let mut rows = Rows::new(reader, 0)?;
    read_piece(piece, reader, false, &mut |read| piece.py().detach(|| read.append_to(&mut rows))).map(|()| rows)
}

fn read_fields(fields: &Bound<'_, PyTuple>, reader: Reader, is_frame: bool) -> PyResult<Rows> {
    let columns = fields.iter().map(|field| read_column(&field, reader.for_fields()));
    let mut columns = columns.collect::<PyResult<Vec<_>>>()?;
    fields.py().detach(|| Rows::of_fields(reader, &mut columns, is_frame))
}

/// Hands over the keys of any container.
pub fn each_piece(keys: &Bound<'_, PyAny>, reader: Reader, take: Take<'_>) -> PyResult<()> {
    if keys.is_exact_instance_of::<PyList>() {
        return read_piece(keys, reader, true, take);
    }
    let mut pieces = keys.py().import("coucal._pieces")?.call_method1("pieces", (keys,))?.try_iter()?;
    pieces.try_for_each(|piece| read_piece(&piece?, reader, true, take))
}

/// Reads all the keys before any is used, so that a bad one changes nothing.
pub fn read_all(keys: &Bound<'_, PyAny>, reader: Reader) -> PyResult<Rows> {
    let mut all = Rows::new(reader, 0)?;
    each_piece(keys, reader, &mut |piece| keys.py().detach(|| piece.append_to(&mut all))).map(|()| all)
}

/// Whether some keys are an array, a column or a frame.
pub fn is_column(keys: &Bound<'_, PyAny>) -> PyResult<bool> {
    let ask = || keys.py().import("coucal._pieces")?.call_method1("is_column", (keys,))?.is_truthy();
    Ok(!keys.is_exact_instance_of::<PyList>() && ask()?)
}

/// One answer for each key of a batch.
pub struct Answers<'py>(Bound<'py, PyByteArray>);

impl<'py> Answers<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self(PyByteArray::new(py, &[]))
    }

    pub fn extend(&self, answers: &[bool]) -> PyResult<()> {
        let more = PyByteArray::new_with(self.0.py(), answers.len(), |bytes| {
            bytes.iter_mut().zip(answers).for_each(|(byte, &answer)| *byte = answer.into());
            Ok(())
        });
        self.0.call_method1("extend", (more?,)).map(drop)
    }

    /// A NumPy array for a column, if NumPy is there, and otherwise a list.
    pub fn finish(self, is_column: bool) -> PyResult<Bound<'py, PyAny>> {
        match is_column.then(|| self.0.py().import("numpy")) {
            Some(Ok(numpy)) => numpy.call_method1("frombuffer", (self.0, "bool")),
            _ => lists::of_answers(&self.0),
        }
    }
}
