//! `TableGuard` against a model of a database that has transactions, snapshots and a log.

use std::cell::RefCell;
use std::path::PathBuf;

use coucal::{Change, ConcurrentGrowingFilter, InsertError, Key, KeyType, TableGuard, TableReader};

const KEYS: usize = 3;

/// How many rows have each key.
type Rows = [usize; KEYS];

#[derive(Clone, Copy, Debug)]
enum Statement {
    Create(usize),
    Update(usize),
    Delete(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Commit,
    Rollback,
    /// The database commits, but the connection is lost before the answer.
    Unknown,
}

/// Something that runs beside the others, in three steps.
#[derive(Clone, Debug)]
enum Actor {
    /// Runs its statements, ends its transaction, and tells the guard.
    Writer(Vec<Statement>, Ending),
    /// Takes a reader, takes a snapshot, and ends both.
    Reader,
    /// Calls `save`, reads the position, and lets `save` go on.
    Saver,
}

#[derive(Default)]
struct Progress<'a> {
    steps: usize,
    change: Option<Change<'a>>,
    /// The rows that it has created or deleted, and not yet committed.
    pending: Vec<(usize, bool)>,
    reader: Option<TableReader<'a>>,
    snapshot: Rows,
    position: u64,
}

struct World<'a> {
    guard: &'a TableGuard,
    actors: &'a [Actor],
    progress: Vec<Progress<'a>>,
    /// The actors that take the next steps, the next one last.
    schedule: Vec<usize>,
    rows: Rows,
    log: Vec<(usize, bool)>,
    path: PathBuf,
}

fn check_present(guard: &TableGuard, rows: Rows) {
    assert!((0..KEYS).all(|key| guard.filter().count(key) >= rows[key]), "a row has no copy");
}

impl World<'_> {
    fn run_statement(&mut self, actor: usize, statement: Statement) {
        let (Statement::Create(key) | Statement::Update(key) | Statement::Delete(key)) = statement;
        // A row that another transaction is deleting is locked.
        let locked = self.progress.iter().flat_map(|each| &each.pending).filter(|&&row| row == (key, false)).count();
        let (exists, Progress { change, pending, .. }) = (self.rows[key] > locked, &mut self.progress[actor]);
        let change = change.as_mut().unwrap();
        if !matches!(statement, Statement::Delete(_)) {
            change.insert(key).unwrap();
        }
        match statement {
            Statement::Update(_) if exists => change.remove(key),
            Statement::Create(_) | Statement::Update(_) => pending.push((key, true)),
            Statement::Delete(_) if exists => {
                pending.push((key, false));
                change.remove(key);
            }
            Statement::Delete(_) => {}
        }
    }

    fn step(&mut self, actor: usize) {
        let own = &mut self.progress[actor];
        match (&self.actors[actor], own.steps) {
            (Actor::Writer(statements, _), 1) => {
                own.change = Some(self.guard.begin());
                statements.iter().for_each(|&statement| self.run_statement(actor, statement));
            }
            (Actor::Writer(_, Ending::Rollback), 2) => own.pending.clear(),
            (Actor::Writer(..), 2) => {
                for (key, is_created) in own.pending.drain(..) {
                    self.rows[key] = if is_created { self.rows[key] + 1 } else { self.rows[key] - 1 };
                    self.log.push((key, is_created));
                }
            }
            (Actor::Writer(_, Ending::Commit), _) => own.change.take().unwrap().committed(),
            (Actor::Writer(_, Ending::Rollback), _) => own.change.take().unwrap().rolled_back(),
            (Actor::Writer(_, Ending::Unknown), _) => own.change = None,
            (Actor::Reader, 1) => own.reader = Some(self.guard.reader()),
            (Actor::Reader, 2) => own.snapshot = self.rows,
            (Actor::Reader, _) => (own.reader, own.snapshot) = (None, Rows::default()),
            (Actor::Saver, _) => own.position = if own.steps == 2 { self.log.len() as u64 } else { own.position },
        }
        check_present(self.guard, self.rows);
        self.progress.iter().for_each(|each| check_present(self.guard, each.snapshot));
    }
}

/// Takes steps until `saver` has taken its last, or none are left. Those of others during a save run in its closure.
fn run(world: &RefCell<World<'_>>, saver: Option<usize>) {
    while saver.is_none_or(|saver| world.borrow().progress[saver].steps < 3) {
        let Some(actor) = world.borrow_mut().schedule.pop() else { return };
        let (guard, path, starts_to_save) = {
            let mut world = world.borrow_mut();
            world.progress[actor].steps += 1;
            world.step(actor);
            (
                world.guard,
                world.path.clone(),
                matches!(world.actors[actor], Actor::Saver) && world.progress[actor].steps == 1,
            )
        };
        if starts_to_save {
            let position = || {
                run(world, Some(actor));
                std::io::Result::Ok(world.borrow().progress[actor].position)
            };
            guard.save(&path, position).unwrap();
        }
    }
}

fn check_schedule(actors: &[Actor], schedule: Vec<usize>, folder: &tempfile::TempDir) {
    let guard = &TableGuard::new(ConcurrentGrowingFilter::builder().capacity(10).grow_to(10).build().unwrap());
    guard.filter().insert_many(&[0, 1, 1]).unwrap();
    let (progress, path) = (actors.iter().map(|_| Progress::default()).collect(), folder.path().join("saved"));
    let world = RefCell::new(World { guard, actors, progress, schedule, rows: [1, 2, 0], log: Vec::new(), path });
    run(&world, None);

    let World { rows, log, path, .. } = world.into_inner();
    let may_have_spares = actors.iter().any(|actor| matches!(actor, Actor::Writer(_, Ending::Unknown)));
    assert!(guard.queued_removals() == 0 && (may_have_spares || guard.filter().len() == rows.iter().sum::<usize>()));
    if actors.iter().any(|actor| matches!(actor, Actor::Saver)) {
        let (recovered, position) = TableGuard::load(path).unwrap();
        log[position as usize..].iter().for_each(|&(key, was_created)| recovered.replay(key, was_created).unwrap());
        check_present(&recovered, rows);
    }
}

#[test]
fn no_interleaving_of_two_writers_with_a_reader_or_a_save_hides_a_row() {
    let folder = tempfile::tempdir().unwrap();
    let schedules = (0..3usize.pow(9)).map(|number| Vec::from_iter((0..9).map(|at| number / 3usize.pow(at) % 3)));
    for schedule in
        schedules.filter(|steps| (0..3).all(|actor| steps.iter().filter(|&&each| each == actor).count() == 3))
    {
        let deleter = Actor::Writer(vec![Statement::Delete(0), Statement::Create(2)], Ending::Commit);
        let upsert = |ending| Actor::Writer(vec![Statement::Update(0), Statement::Delete(2)], ending);
        check_schedule(&[deleter.clone(), upsert(Ending::Commit), Actor::Saver], schedule.clone(), &folder);
        for ending in [Ending::Commit, Ending::Rollback, Ending::Unknown] {
            check_schedule(&[deleter.clone(), upsert(ending), Actor::Reader], schedule.clone(), &folder);
        }
    }
}

#[test]
fn no_seeded_history_of_many_writers_readers_and_saves_hides_a_row() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..300 {
        let pick = |salt: (usize, usize), choices: u64| (salt.stable_hash(seed) % choices) as usize;
        let statement = |salt| {
            [Statement::Create, Statement::Update, Statement::Delete, Statement::Delete][pick(salt, 4)](pick(salt, 3))
        };
        let actor = |at| match pick((at, 0), 8) {
            0 => Actor::Saver,
            1 | 2 => Actor::Reader,
            kind => {
                let ending = [Ending::Unknown, Ending::Rollback].get(kind - 3).copied().unwrap_or(Ending::Commit);
                Actor::Writer((1..2 + pick((at, 9), 3)).map(|number| statement((at, number))).collect(), ending)
            }
        };
        let actors = Vec::from_iter((0..12).map(actor));
        let mut steps = Vec::from_iter(0..3 * actors.len());
        steps.sort_by_key(|&step| step + pick((step, 99), 20));
        check_schedule(&actors, steps.into_iter().map(|step| step / 3).collect(), &folder);
    }
}

#[test]
fn removals_wait_for_older_readers_only_and_a_file_does_not_wait_for_them() {
    let (folder, guard) = (tempfile::tempdir().unwrap(), TableGuard::from_keys(0..100).unwrap());
    let delete = |key| guard.delete(key, || Ok::<_, InsertError>(true)).unwrap();
    let (older, path) = (guard.reader(), folder.path().join("saved"));
    assert!((0..60).all(delete));
    let newer = guard.reader();
    assert!(delete(60) && guard.queued_removals() == 61);
    guard.save(&path, || std::io::Result::Ok(61)).unwrap();
    assert_eq!((TableGuard::load(&path).unwrap().0.filter().len(), guard.filter().len()), (39, 100));
    drop(older);
    assert!(guard.queued_removals() == 1 && newer.may_contain(60) && !newer.may_contain(59));
}

#[test]
fn a_save_never_replaces_one_with_a_later_position() {
    let (folder, guard) = (tempfile::tempdir().unwrap(), TableGuard::from_keys([1]).unwrap());
    let path = folder.path().join("saved");
    let overtaken = || guard.save(folder.path().join("./saved"), || std::io::Result::Ok(9)).map(|_| 5);
    assert_eq!((guard.save(&path, overtaken).unwrap(), TableGuard::load(&path).unwrap().1), (9, 9));
}

#[test]
fn rows_that_share_a_key_stay_present_however_the_guard_was_started() {
    let (rows, builder) = (["Ada", "ada", "ADA"], ConcurrentGrowingFilter::builder().key_type(KeyType::TextIgnoreCase));
    let filled = TableGuard::new(builder.clone().capacity(10).build().unwrap());
    filled.filter().insert_many(&rows).unwrap();
    let (folder, built) = (tempfile::tempdir().unwrap(), TableGuard::new(builder.build_from(&rows).unwrap()));
    built.save(folder.path().join("saved"), || std::io::Result::Ok(0)).unwrap();
    let loaded = TableGuard::load(folder.path().join("saved")).unwrap().0;
    for guard in [TableGuard::from_keys(["ada"; 3]).unwrap(), filled, built, loaded] {
        (0..2).for_each(|_| guard.replay("ada", false).unwrap());
        assert!(guard.may_contain("ada"));
    }
}

#[test]
fn a_queued_removal_takes_out_raw_text_that_an_old_file_holds() {
    let mut file =
        ConcurrentGrowingFilter::builder().capacity(10).key_type(KeyType::TextIgnoreCase).build().unwrap().to_bytes();
    file[13] = 0;
    let checksum = xxhash_rust::xxh3::xxh3_64(&file[..88]);
    file[88..96].copy_from_slice(&checksum.to_le_bytes());
    let guard = TableGuard::new(ConcurrentGrowingFilter::from_bytes(&file).unwrap());
    guard.filter().insert(coucal::Prehashed("Ada".stable_hash(guard.filter().seed()))).unwrap();
    let reader = guard.reader();
    guard.replay("Ada", false).unwrap();
    assert!(reader.may_contain("Ada"));
    drop(reader);
    assert!(guard.filter().is_empty());
}
