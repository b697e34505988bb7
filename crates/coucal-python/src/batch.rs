//! Many keys at once, a piece at a time, and their answers in the matching form.

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};
use std::thread;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use coucal::Filter;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyList, PyTuple};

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
    Arrow(ArrayRef),
}

impl Piece {
    pub fn len(&self) -> usize {
        match self {
            Self::Read(rows) => rows.len(),
            Self::Arrow(array) => array.len(),
        }
    }

    /// Appends the keys to `all`. It needs no GIL.
    pub fn append_to(self, all: &mut Rows) -> PyResult<()> {
        let (array, reader) = match self {
            Self::Read(rows) => return all.append(rows),
            Self::Arrow(array) => (array, all.reader),
        };
        let mut blocks = Vec::from_iter((0..array.len()).step_by(BLOCK_ROWS).map(|start| (start, None)));
        in_parallel(array.len(), blocks.iter_mut(), |(start, rows)| {
            columns::read(&array.slice(*start, BLOCK_ROWS.min(array.len() - *start)), reader)
                .map(|read| *rows = Some(read))
        })?;
        blocks.into_iter().filter_map(|(_, rows)| rows).try_for_each(|rows| all.append(rows))
    }

    /// It needs no GIL.
    pub fn look_up(&self, filter: &(impl Filter + Sync), reader: Reader, found: &mut [bool]) -> PyResult<()> {
        let array = match self {
            Self::Read(rows) => {
                rows.look_up(filter, found);
                return Ok(());
            }
            Self::Arrow(array) => array,
        };
        in_parallel(array.len(), (0..).step_by(BLOCK_ROWS).zip(found.chunks_mut(BLOCK_ROWS)), |(start, found)| {
            let block = array.slice(start, found.len());
            let Some(integers) = columns::integers(&block) else {
                return columns::read(&block, reader).map(|rows| rows.look_up(filter, found));
            };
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
    } else if let Ok(fields) = piece.cast_exact::<PyTuple>() {
        if fields.len() == 1 && is_top {
            return read_piece(&fields.get_item(0)?, reader, false, &mut take);
        }
        let column = |field: Bound<'_, PyAny>| {
            let mut rows = Rows::new(reader.for_fields(), 0)?;
            read_piece(&field, reader.for_fields(), false, &mut |read| field.py().detach(|| read.append_to(&mut rows)))
                .map(|()| rows)
        };
        let columns = fields.iter().map(column).collect::<PyResult<Vec<_>>>()?;
        take(Piece::Read(piece.py().detach(|| Rows::of_fields(reader, &columns))?))
    } else if piece.is_instance_of::<PyTuple>() {
        let (kind, rows, values, missing): (String, usize, PyBackedBytes, Option<PyBackedBytes>) = piece.extract()?;
        take(Piece::Arrow(columns::unpack(&kind, &values, missing.as_deref(), rows)?))
    } else {
        arrow::each_chunk(piece, &mut |mut array| {
            if let Some(frame) = array.as_struct_opt().filter(|frame| is_top && frame.num_columns() == 1) {
                array = columns::only_field(frame)?;
            }
            let mut starts = (0..array.len()).step_by(PIECE_ROWS);
            starts.try_for_each(|start| take(Piece::Arrow(array.slice(start, PIECE_ROWS.min(array.len() - start)))))
        })
    }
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
    pub fn finish(self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = keys.py();
        let is_column = !keys.is_exact_instance_of::<PyList>()
            && py.import("coucal._pieces")?.call_method1("is_column", (keys,))?.is_truthy()?;
        match is_column.then(|| py.import("numpy")) {
            Some(Ok(numpy)) => numpy.call_method1("frombuffer", (self.0, "bool")),
            _ => lists::of_answers(&self.0),
        }
    }
}
