//! Recording, reading and replaying logs.

use std::{
    io::{self, Cursor, Read, Seek, SeekFrom, Write},
    sync::{
        Arc, Mutex,
        atomic::{AtomicI64, Ordering},
    },
};

use proptest::prelude::*;
use tercel::{
    Agent, Game, HostFunctions, KnowledgeBase, Loader, Random, Senses, Session, Spot, Status, Symbol, Until,
    log::{About, Call, Completeness, Log, LogError, RecordError, Recorder, Recording, Replay, ReplayError, Tick},
    program::Constant,
    scenario::{AnyGame, Scenario},
};
use tercel_tests::{knowledge, memory, seeded};

/// Asks the host for a number each tick, passes it on as a command, and counts the answers.
const CALLER: &str = "
    sp {ask (state <s> ^superstate nil ^io.input-link.clock <c> -^asked <c>) --> (<s> ^operator <o> + =) (<o> ^name ask ^at <c>)}
    sp {apply (state <s> ^operator <o> ^io.output-link <out>) (<o> ^name ask ^at <c>)
        --> (<s> ^asked <c>) (<out> ^say <say>) (<say> ^number (next <c>) ^luck (rand-int 100))}
    sp {clear (state <s> ^operator.name ask ^io.output-link <out>) (<out> ^say <say>) (<say> ^status) --> (<out> ^say <say> -)}";

/// The host's function never gives the same result twice, so only a log can repeat it.
fn caller(text: &str) -> KnowledgeBase {
    let count = AtomicI64::new(0);
    let next = move |_: &[Symbol]| match count.fetch_add(1, Ordering::Relaxed) {
        3 => Err("the third call fails".to_owned()),
        count => Ok(Some(Constant::Integer(count * count))),
    };
    Loader::new().functions(HostFunctions::default().with("next", next)).text("caller.soar", text).unwrap().knowledge
}

fn settings(ticks_per_write: u64, ticks_per_snapshot: u64) -> Recording {
    let mut settings = Recording::default();
    (settings.ticks_per_write, settings.ticks_per_snapshot) = (ticks_per_write, ticks_per_snapshot);
    settings
}

/// A host's own loop. `b` is there from tick 3 to 8, and `a` is reloaded before tick 6. Returns `a`'s memory at each tick.
fn drive(mut recorder: Recorder<impl Write>, ticks: i64) -> Result<Vec<Vec<String>>, RecordError> {
    let mut agents = vec![Agent::new(&caller(CALLER), 1).selective()];
    recorder.enrol(&mut agents[0], "a", "caller")?;
    let mut memories = Vec::new();
    for clock in 1..=ticks {
        match clock {
            3 => recorder.enrol(agents.push_mut(Agent::new(&caller(CALLER), 2)), "b", "caller")?,
            6 => agents[0].reload(&caller(&CALLER.replace("100", "7"))).unwrap(),
            _ => agents.truncate(if clock > 8 { 1 } else { 2 }),
        }
        for agent in &mut agents {
            agent.sense(|senses| _ = senses.set("clock", clock).set("unread", clock % 3 == 0));
            agent.step(Until::Settled, &mut ());
            let mut pending = Vec::new();
            agent.take_commands(|command| {
                pending.extend(command.parameters().map(|parameters| parameters.identifier()));
                Status::Pending
            });
            pending.into_iter().for_each(|command| assert!(agent.answer(command, Status::Complete)));
        }
        recorder.section("weather", &(clock / 4))?;
        recorder.end_tick(&mut agents)?;
        memories.push(memory(&agents[0]));
    }
    recorder.finish().map(|()| memories)
}

fn recorded(settings: Recording, ticks: i64) -> (Vec<u8>, Vec<Vec<String>>) {
    let mut bytes = Vec::new();
    let memories = drive(Recorder::new(&mut bytes, &About::new("test"), settings).unwrap(), ticks).unwrap();
    (bytes, memories)
}

fn open(bytes: &[u8]) -> Replay<Cursor<&[u8]>> {
    Replay::new(Log::new(Cursor::new(bytes)).unwrap())
}

type Told = (u64, Vec<(String, Vec<Call>)>, Option<i64>);

/// Each tick that replays, and how the log ends.
fn replayed(bytes: &[u8]) -> (Vec<Told>, Result<Completeness, ReplayError>) {
    let mut ticks = Vec::new();
    let mut read = || {
        let mut replay = Replay::new(Log::new(Cursor::new(bytes))?);
        while let Some(Tick { number, turns, .. }) = replay.next_tick()? {
            let turns = turns.into_iter().map(|turn| (turn.agent.name.clone(), turn.calls)).collect();
            ticks.push((number, turns, replay.log().section("weather").and_then(|section| section.read())));
        }
        Ok(replay.log().completeness().unwrap())
    };
    let end = read();
    (ticks, end)
}

#[test]
fn a_hosts_own_loop_replays_with_its_functions_answers_reloads_and_comings_and_goings() {
    let (bytes, memories) = recorded(settings(1, 4), 12);
    let (mut replay, mut present) = (open(&bytes), Vec::new());
    while let Some(tick) = replay.next_tick().unwrap() {
        assert_eq!(memory(replay.players().next().unwrap().agent()), memories[tick.number as usize - 1]);
        assert_eq!(replay.log().section("weather").unwrap().read(), Some(tick.number / 4));
        assert_eq!(tick.changed.len(), usize::from(tick.number == 1 || tick.number % 4 == 0));
        assert_eq!(matches!(tick.turns[0].calls[0], Call::Reload(_)), tick.number == 6);
        present.push(replay.players().map(|player| &*player.member().name).collect::<String>());
    }
    assert_eq!(present.join(" "), "a a ab ab ab ab ab ab a a a a");
    assert_eq!(replay.log().completeness(), Some(Completeness::Whole));
}

#[test]
fn a_seek_reaches_any_tick_from_any_other_also_in_a_log_that_is_cut() {
    let (bytes, memories) = recorded(settings(3, 4), 14);
    for length in (bytes.len() / 2..=bytes.len()).rev().step_by(97) {
        let whole = replayed(&bytes[..length]).0.len() as u64;
        let mut replay = open(&bytes[..length]);
        for tick in [14, 1, 9, 8, 5, 4, 13, 6, 15, 12, 99] {
            replay.seek(tick).unwrap();
            assert_eq!(replay.next_tick().unwrap().map(|it| it.number), (tick <= whole).then_some(tick), "{length}");
            assert_eq!(replay.log().position(), tick.min(whole));
            if tick <= whole {
                assert_eq!(memory(replay.players().next().unwrap().agent()), memories[tick as usize - 1]);
            }
        }
    }
}

#[test]
fn a_seek_near_the_end_thinks_through_no_more_than_one_stretch() {
    struct Counting<'a>(Cursor<&'a [u8]>, &'a mut usize);
    impl Read for Counting<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer).inspect(|length| *self.1 += length)
        }
    }
    impl Seek for Counting<'_> {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.0.seek(to)
        }
    }
    let ((bytes, memories), mut read) = (recorded(settings(16, 32), 400), 0);
    let mut log = Log::new(Counting(Cursor::new(&bytes), &mut read)).unwrap();
    log.seek(399).unwrap();
    assert_eq!(log.position(), 384);
    let mut replay = Replay::new(log);
    while replay.next_tick().unwrap().is_some() {}
    assert_eq!(memory(replay.players().next().unwrap().agent()), memories[399]);
    drop(replay);
    assert!(read < bytes.len() / 4, "{read} of {}", bytes.len());
}

#[test]
fn a_log_cut_at_any_byte_gives_its_whole_ticks_and_says_so() {
    let (bytes, _) = recorded(settings(1, 4), 10);
    let (all, mut most) = (replayed(&bytes).0, 0);
    for length in 0..bytes.len() {
        let (ticks, end) = replayed(&bytes[..length]);
        assert!(matches!(end, Ok(Completeness::CutOff) | Err(ReplayError::Log(LogError::Empty))), "{length}: {end:?}");
        assert!(all.starts_with(&ticks) && (most..=most + 1).contains(&ticks.len()), "{length}");
        most = ticks.len();
    }
    assert_eq!(most, 10);
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_changed_byte_gives_a_true_prefix_and_is_never_taken_for_whole(place: prop::sample::Index, change in 1..=255u8) {
        thread_local!(static LOG: (Vec<u8>, Vec<Told>) = { let bytes = recorded(settings(2, 4), 10).0; (bytes.clone(), replayed(&bytes).0) });
        let (mut bytes, all) = LOG.with(Clone::clone);
        *place.get_mut(&mut bytes) ^= change;
        let (ticks, end) = replayed(&bytes);
        prop_assert!(all.starts_with(&ticks));
        prop_assert!(matches!(end, Ok(Completeness::CutOff) | Err(ReplayError::Log(_))), "{end:?}");
        // Nor does a seek, which checks less of what it passes over, give a wrong tick.
        if let Ok(log) = Log::new(Cursor::new(&bytes)) {
            let mut replay = Replay::new(log);
            if let Ok(Some(tick)) = replay.seek(10).and_then(|()| replay.next_tick()) {
                prop_assert_eq!((tick.number, &tick.turns[0].calls), (10, &all[9].1[0].1));
            }
        }
    }
}

#[test]
fn zeros_after_a_crash_are_a_cut_and_anything_after_the_end_is_damage() {
    let (bytes, _) = recorded(settings(1, 4), 10);
    let (ticks, end) = replayed(&[&bytes[..bytes.len() - 60], &[0; 5000]].concat());
    assert_eq!((ticks.len(), end.unwrap()), (9, Completeness::CutOff));
    let error = replayed(&bytes.repeat(2)).1.unwrap_err().to_string();
    assert_eq!(error, format!("it is damaged at byte {}: there is more after its end", bytes.len()));
    let newer = [&bytes[..12], &[7], &bytes[13..]].concat();
    assert_eq!(replayed(&newer).1.unwrap_err().to_string(), "it is a log of version 7, but the newest known here is 6");
}

/// Takes so many bytes, and then is full.
#[derive(Clone)]
struct Disk(Arc<Mutex<Vec<u8>>>, usize);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = self.0.lock().unwrap();
        let length = bytes.len().min(self.1 - written.len());
        written.extend(&bytes[..length]);
        if length == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(length) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_is_an_error_and_leaves_a_true_prefix() {
    let (bytes, _) = recorded(settings(1, 4), 10);
    for (room, is_in_background) in (0..bytes.len()).rev().step_by(211).zip([true, false].into_iter().cycle()) {
        let disk = Disk(Arc::default(), room);
        let recorder = Recorder::new(disk.clone(), &About::new("test"), settings(1, 4));
        let outcome = recorder.and_then(|it| drive(if is_in_background { it.in_background()? } else { it }, 10));
        assert!(matches!(outcome, Err(RecordError::Io(error)) if error.kind() == io::ErrorKind::StorageFull), "{room}");
        assert_eq!(*disk.0.lock().unwrap(), bytes[..room]);
    }
}

#[test]
fn names_are_unique_and_an_agent_that_has_left_stays_out() {
    let (mut one, mut other, mut bytes) = (Agent::new(&knowledge(""), 1), Agent::new(&knowledge(""), 2), Vec::new());
    let mut recorder = Recorder::new(&mut bytes, &About::default(), settings(100, 100)).unwrap();
    recorder.enrol(&mut one, "a", "").unwrap();
    assert_eq!(recorder.enrol(&mut other, "a", "").unwrap_err().to_string(), "the log already has an agent named `a`");
    recorder.end_tick([&mut other, &mut one.clone()]).unwrap();
    assert_eq!(
        recorder.end_tick([&mut one]).unwrap_err().to_string(),
        "`a` has left the log, and must be enrolled again"
    );
    drop(recorder);
    let (ticks, end) = replayed(&bytes);
    assert_eq!((ticks.len(), end.unwrap()), (2, Completeness::CutOff));
}

fn parting(bytes: &[u8], text: &str, only_commands: bool) -> Option<String> {
    let mut log = Log::new(Cursor::new(bytes)).unwrap();
    log.seek(1).unwrap();
    let other = Loader::new().functions(log.host_functions().unwrap()).text("other.soar", text).unwrap().knowledge;
    let replay = Replay::new(log).with(move |_| Some(other.clone()));
    let mut replay = if only_commands { replay.only_commands() } else { replay };
    std::iter::from_fn(|| replay.next_tick().transpose()).find_map(Result::err).map(|error| error.to_string())
}

#[test]
fn other_knowledge_gets_the_sensors_that_the_first_did_not_read_and_parts_where_it_differs() {
    let (bytes, _) = recorded(settings(1, 4), 5);
    // It makes other objects, so the log's answers are to commands of other names.
    let padded = format!("{CALLER}\nsp {{pad (state <s> ^superstate nil) --> (<s> ^pad <s1> <s2>)}}");
    assert_eq!(parting(&bytes, &padded, false), None);
    let renamed = CALLER.replace("name ask", "name query");
    assert_eq!(
        parting(&bytes, &renamed, false).unwrap(),
        "at tick 1, a selected query, but in the log it selected ask"
    );
    assert_eq!(parting(&bytes, &renamed, true), None);

    let wary = CALLER.replace("-^asked <c>", "-^asked <c> -^io.input-link.unread yes");
    assert_eq!(
        parting(&bytes, &wary, false).unwrap(),
        "at tick 3, a decided no more (settled), but in the log it selected ask"
    );
    let mut sparing = settings(1, 4);
    sparing.every_sensor = false;
    assert!(parting(&recorded(sparing, 5).0, &wary, false).unwrap().starts_with("at tick 3, b "));

    let unheard = parting(&bytes, &CALLER.replace("(next <c>)", "(next 99)"), false).unwrap();
    assert!(unheard.ends_with("number: 0); the log has no result for its call (next 99)"), "{unheard}");
}

/// A log has a short form for a float that is a whole number of hundredths.
#[test]
fn a_sensed_float_is_read_back_to_the_last_bit_whatever_came_before() {
    let floats = [0.0, -0.0, 0.07, -12.3, 0.1 + 0.2, 0.005, 21_474_836.47, -21_474_836.48, 3e7, 1e300, f64::NAN];
    let values = floats.map(Symbol::Float).into_iter().chain([Symbol::Integer(7), Symbol::Text("far")]);
    let sensed: Vec<_> = values.clone().flat_map(|one| values.clone().flat_map(move |other| [one, other])).collect();
    let (mut agent, mut bytes) = (Agent::new(&knowledge(""), 1), Vec::new());
    let mut recorder = Recorder::new(&mut bytes, &About::default(), Recording::default()).unwrap();
    recorder.enrol(&mut agent, "a", "").unwrap();
    for &value in &sensed {
        agent.sense(|senses| _ = senses.set("steady", 1.5).set("moving", value));
        recorder.end_tick([&mut agent]).unwrap();
    }
    recorder.finish().unwrap();
    let calls = replayed(&bytes).0.into_iter().flat_map(|(_, turns, _)| turns).flat_map(|(_, calls)| calls);
    let read = calls.map(|call| {
        let Call::Sense(reading) = call else { panic!("it only sensed") };
        format!("{:?}", reading.values().values().map(|value| value.symbol()).collect::<Vec<_>>())
    });
    let written = sensed.iter().map(|&value| format!("{:?}", [Symbol::Float(1.5), value]));
    assert_eq!(read.collect::<Vec<_>>(), written.collect::<Vec<_>>());
}

/// Writes a reading that is mostly like the last of its seed, with every kind of call.
fn scribble<'r>(senses: &mut Senses<'_, 'r>, seed: u64, tick: u64) {
    const WORDS: [&str; 8] =
        ["", "a", "abc", "aXc", "fifteen-letters", "fifteenXletters", "a-long-name-1-of-two", "a-long-name-2-of-two"];
    let (mut steady, mut fickle) = (Random::new(seed), Random::new(seed ^ tick << 32));
    let mut spots: Vec<Spot<'r>> = vec![senses.spot()];
    for _ in 0..60 {
        let bits = [steady.bits(), fickle.bits()];
        let mut random = Random::new(bits[usize::from(fickle.below(8) == 0)]);
        let (spot, name) =
            (spots[spots.len() - 1 - random.below(spots.len().min(3) as u64) as usize], *random.pick(&WORDS).unwrap());
        let values = [Symbol::Integer(i64::MIN), Symbol::Integer(-3), Symbol::Float(f64::NAN), Symbol::Float(-3.0)];
        let value =
            values.get(random.below(12) as usize).copied().unwrap_or(Symbol::Text(fickle.pick(&WORDS).unwrap()));
        let (mut object, target) = (senses.at(spot), *random.pick(&spots).unwrap());
        match random.below(7) {
            0 => _ = object.set(name, value),
            1 => _ = object.renew(name, value),
            2 => _ = object.add(name, value),
            3 => spots.push(object.object(name).spot()),
            4 => spots.push(object.member(name, u64::MAX - random.below(3)).spot()),
            5 => _ = object.link(name, target),
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    /// A selective agent reads little at first, and all once a link leads its rule somewhere else.
    #[test]
    fn any_readings_replay_to_the_same_input_link(seed: u64, is_selective: bool, every_sensor: bool) {
        let agent = Agent::new(&knowledge("sp {read (state <s> ^io.input-link.a.abc <x>) --> (<s> ^seen yes)}"), 1);
        let (mut agent, mut bytes, mut memories) = (if is_selective { agent.selective() } else { agent }, Vec::new(), Vec::new());
        let mut settings = settings(3, 7);
        settings.every_sensor = every_sensor;
        let mut recorder = Recorder::new(&mut bytes, &About::default(), settings).unwrap();
        recorder.enrol(&mut agent, "a", "").unwrap();
        for tick in 0..12 {
            agent.sense(|senses| scribble(senses, seed, tick));
            agent.step(Until::Settled, &mut ());
            recorder.end_tick([&mut agent]).unwrap();
            memories.push(memory(&agent));
        }
        recorder.finish().unwrap();
        let mut replay = open(&bytes);
        for tick in (1..=12).chain([9]) {
            replay.seek(tick).unwrap();
            replay.next_tick().unwrap();
            prop_assert_eq!(&memory(replay.players().next().unwrap().agent()), &memories[tick as usize - 1]);
        }
    }
}

/// Plays a scenario, and at one tick puts each agent through a snapshot. Gives the digest and the log.
fn interrupted(mut session: Session<AnyGame>, at: u64, is_recorded: bool) -> (u64, Vec<u8>) {
    let disk = Disk(Arc::default(), usize::MAX);
    if is_recorded {
        session.record(disk.clone(), "test", &["any"], settings(4, 16)).unwrap();
    }
    for tick in 0..60 {
        for player in (0..session.game().players()).filter(|_| tick == at) {
            let agent = session.agent(player).unwrap();
            let text = serde_json::to_string(&agent.snapshot()).unwrap();
            let restored = Agent::restore(agent.knowledge(), &serde_json::from_str(&text).unwrap()).unwrap();
            session.replace_agent(player, restored).unwrap();
        }
        session.tick();
    }
    session.finish_recording().unwrap();
    (session.digest(), disk.0.lock().unwrap().clone())
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_game_has_the_same_digest_with_a_snapshot_at_any_tick_and_with_a_log(seed in 0..1000u64, tick in 0..60u64) {
        for (name, players) in [("tanks", ["tank", "hunter", "sentry"]), ("eaters", ["forager", "grazer", "forager"])] {
            let players = players.map(|name| Loader::new().load(name).unwrap().knowledge);
            let play = |tick, is_recorded| interrupted(Scenario::load(name).unwrap().start(&players, seed).unwrap(), tick, is_recorded);
            let (digest, log) = play(tick, true);
            prop_assert_eq!(digest, play(u64::MAX, false).0);
            let mut replay = open(&log);
            while replay.next_tick().unwrap().is_some() {
                prop_assert_eq!(replay.players().count(), 3);
            }
            prop_assert_eq!(replay.log().position(), 60);
        }
    }
}

/// What users have stored must go on opening. `stored/README.md` says how these were made.
#[test]
fn a_stored_log_of_operator_files_replays_and_seeks() {
    assert_replays_and_seeks(include_bytes!("../../stored/tanks-1.log"));
    assert_replays_and_seeks(include_bytes!("../../stored/tanks-3.log"));
    assert_replays_and_seeks(include_bytes!("../../stored/stealth-4.log"));
    assert_replays_and_seeks(include_bytes!("../../stored/remembering-5.log"));
    assert_replays_and_seeks(include_bytes!("../../stored/deathmatch-6.log"));
}

fn assert_replays_and_seeks(bytes: &[u8]) {
    let (ticks, end) = replayed(bytes);
    assert_eq!((ticks.len(), end.unwrap()), (520, Completeness::Whole));
    let mut replay = open(bytes);
    replay.log().seek(520).unwrap();
    assert_eq!(replay.log().position(), 512);
    assert_eq!(std::iter::from_fn(|| replay.next_tick().unwrap()).count(), 8);
}
