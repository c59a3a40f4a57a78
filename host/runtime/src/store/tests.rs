use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use object_store::memory::InMemory;
use object_store::{ObjectStore, ObjectStoreExt};
use serde_json::json;
use tempfile::TempDir;
use trueup_core::state::{Entry, Output, State};

use super::handle::Place;
use super::shared::Bucket;
use super::*;

const FILE: &str = "trueup.state.json";
const JOURNAL: &str = "trueup.state.json.journal";
#[cfg(unix)]
const LOCK: &str = "trueup.state.json.lock";

fn local() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::at_file(folder.path().join(FILE));
    (folder, store)
}

fn shared(lease: Duration) -> (Bucket, Store) {
    let bucket = Bucket {
        objects: Arc::new(InMemory::new()),
        origin: "s3://team".into(),
        prefix: "infra".into(),
        file_name: FILE.into(),
        lease,
        quoting: Arc::default(),
    };
    (bucket.clone(), Store(Place::Shared(bucket)))
}

const HOUR: Duration = Duration::from_secs(3600);

fn add(name: &str) -> Vec<Entry> {
    let record = json!({
        "type_name": "a_b", "schema_version": 0, "provider": "a", "id": name,
        "declared": {}, "value": {},
    });
    let address = format!("a_b.{name}").parse().unwrap();
    vec![Entry::Object(
        address,
        serde_json::from_value(record).unwrap(),
    )]
}

async fn ids(store: &Store) -> Vec<String> {
    let state = store.read().await.unwrap();
    state
        .objects
        .values()
        .map(|record| record.id.clone())
        .collect()
}

async fn lock(store: &Store) -> Session {
    store.lock("test", HOUR).await.unwrap()
}

async fn save(store: &Store, name: &str) {
    let session = lock(store).await;
    session.commit(add(name)).await.unwrap();
    session.close().await.unwrap();
}

async fn holder(store: &Store) -> Holder {
    match store.lock("other", Duration::ZERO).await {
        Err(StoreError::Locked { holder, .. }) => holder,
        other => panic!("not locked: {:?}", other.err()),
    }
}

async fn contents(bucket: &Bucket) -> BTreeMap<String, Option<String>> {
    let listed = bucket.objects.list(None);
    let versions = listed.map_ok(|meta| (meta.location.to_string(), meta.e_tag));
    versions.try_collect().await.unwrap()
}

#[tokio::test]
async fn commits_are_readable_at_once_and_outputs_after_a_checkpoint() {
    let (_folder, file) = local();
    for store in [file, shared(HOUR).1] {
        let session = lock(&store).await;
        let output = Output {
            value: json!("secret"),
            type_json: json!("string"),
            sensitive: true,
        };
        session.set_outputs([("key".to_owned(), output)].into());
        session.commit(add("a")).await.unwrap();
        assert_eq!(ids(&store).await, ["a"]);
        assert!(store.read().await.unwrap().outputs.is_empty());
        assert_eq!(holder(&store).await.who, "test");

        session.checkpoint().await.unwrap();
        session.commit(add("b")).await.unwrap();
        assert_eq!(store.read().await.unwrap(), session.state());
        session.close().await.unwrap();
        assert_eq!(ids(&store).await, ["a", "b"]);
        assert_eq!(store.workspaces().await.unwrap(), ["default"]);
    }
}

#[tokio::test]
async fn simultaneous_commits_share_a_write() {
    let (_folder, store) = local();
    let session = lock(&store).await;
    let commits = (0..50).map(|n| session.commit(add(&format!("n{n}"))));
    futures::future::try_join_all(commits).await.unwrap();
    let state = store.read().await.unwrap();
    assert_eq!((state.objects.len(), state.serial), (50, 1));
}

#[tokio::test]
async fn a_run_that_changes_nothing_keeps_the_serial_and_the_backup() {
    let (folder, store) = local();
    save(&store, "a").await;
    save(&store, "b").await;
    let before = store.read().await.unwrap();
    save(&store, "b").await;
    assert_eq!(store.read().await.unwrap(), before);
    let backup = Store::at_file(folder.path().join("trueup.state.json.backup"));
    assert_eq!(ids(&backup).await, ["a"]);
}

#[cfg(unix)]
#[tokio::test]
async fn files_are_private_and_links_are_not_followed() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, store) = local();
    save(&store, "a").await;
    let session = lock(&store).await;
    session.commit(add("b")).await.unwrap();
    for entry in fs::read_dir(folder.path()).unwrap() {
        let mode = entry.unwrap().metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    let (folder, store) = local();
    let notes = folder.path().join("notes");
    fs::write(&notes, "mine").unwrap();
    std::os::unix::fs::symlink(&notes, folder.path().join("trueup.state.json.lock")).unwrap();
    assert!(store.lock("test", HOUR).await.is_err());
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
}

#[cfg(unix)]
#[tokio::test]
async fn a_deleted_lock_file_lets_no_second_run_in_on_journalled_work() {
    let (folder, store) = local();
    let first = lock(&store).await;
    first.commit(add("a")).await.unwrap();
    fs::remove_file(folder.path().join(LOCK)).unwrap();
    holder(&store).await;
    first.commit(add("b")).await.unwrap();
    first.checkpoint().await.unwrap();
    assert_eq!(holder(&store).await.who, "test");
    assert_eq!(ids(&store).await, ["a", "b"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_run_whose_deleted_lock_file_let_another_in_writes_nothing() {
    let (folder, store) = local();
    save(&store, "a").await;
    let first = lock(&store).await;
    let is_refused = async || {
        let outcome = first.commit(add("late")).await;
        matches!(outcome, Err(StoreError::LockLost { .. }))
    };
    fs::remove_file(folder.path().join(LOCK)).unwrap();
    let second = lock(&store).await;
    assert!(is_refused().await);
    second.commit(add("b")).await.unwrap();
    fs::remove_file(folder.path().join(LOCK)).unwrap();
    assert!(is_refused().await);
    second.close().await.unwrap();
    assert!(is_refused().await);
    assert_eq!(ids(&store).await, ["a", "b"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_run_whose_files_are_all_deleted_writes_its_state_again() {
    let (folder, store) = local();
    let session = lock(&store).await;
    session.commit(add("a")).await.unwrap();
    for name in [FILE, JOURNAL, LOCK] {
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    session.commit(add("b")).await.unwrap();
    session.close().await.unwrap();
    assert_eq!(ids(&store).await, ["a", "b"]);
}

#[tokio::test]
async fn a_journal_cut_at_any_byte_keeps_its_whole_batches() {
    let (folder, store) = local();
    let session = lock(&store).await;
    session.commit(add("a")).await.unwrap();
    session.commit(add("b")).await.unwrap();
    drop(session);
    let path = folder.path().join(JOURNAL);
    let journal = fs::read(&path).unwrap();
    for length in 0..journal.len() {
        fs::write(&path, &journal[..length]).unwrap();
        let whole = usize::from(journal[..length].contains(&b'\n'));
        assert_eq!(ids(&store).await.len(), whole);
    }
    let session = lock(&store).await;
    session.commit(add("c")).await.unwrap();
    assert_eq!(ids(&store).await, ["a", "c"]);
}

#[tokio::test]
async fn a_journal_that_outlives_its_checkpoint_is_passed_over() {
    let (folder, store) = local();
    let session = lock(&store).await;
    session.commit(add("a")).await.unwrap();
    let journal = fs::read(folder.path().join(JOURNAL)).unwrap();
    let remove = Entry::Object("a_b.a".parse().unwrap(), None);
    session.commit(vec![remove]).await.unwrap();
    session.close().await.unwrap();
    fs::write(folder.path().join(JOURNAL), journal).unwrap();
    save(&store, "b").await;
    assert_eq!(ids(&store).await, ["b"]);
}

#[tokio::test]
async fn damage_is_named_and_left_alone() {
    for (file, content, expected) in [
        (FILE, "", "ends too soon"),
        (FILE, r#"{"format":1,"state":{"serial":"hush"}}"#, "line 1"),
        (FILE, r#"{"format":2,"state":[]}"#, "newer trueup"),
        (FILE, r#"{"terraform_version":"1.9.0"}"#, "--tfstate"),
        (JOURNAL, "garbage\n", "cannot be used"),
        (
            JOURNAL,
            "{\"format\":1,\"lineage\":\"x\",\"serial\":2,\"entries\":[]}\n",
            "swapped",
        ),
    ] {
        let (folder, store) = local();
        save(&store, "a").await;
        fs::write(folder.path().join(file), content).unwrap();
        let error = store.lock("test", HOUR).await.err().unwrap().to_string();
        assert!(
            error.contains(expected) && !error.contains("hush"),
            "{error}"
        );
        assert_eq!(
            fs::read_to_string(folder.path().join(file)).unwrap(),
            content
        );
    }
}

#[tokio::test]
async fn a_checkpoint_that_cannot_be_written_loses_nothing() {
    let (folder, store) = local();
    let session = lock(&store).await;
    session.commit(add("a")).await.unwrap();
    fs::create_dir(folder.path().join("trueup.state.json.backup")).unwrap();
    assert!(matches!(session.close().await, Err(StoreError::Io { .. })));
    assert_eq!(lock(&store).await.state().objects.len(), 1);
}

#[tokio::test]
async fn push_refuses_an_older_or_unrelated_state() {
    let (_folder, source) = local();
    let (_, store) = shared(HOUR);
    save(&source, "a").await;
    let pushed = source.read().await.unwrap();
    let session = lock(&store).await;
    session.push(pushed.clone(), false).await.unwrap();
    assert_eq!(store.read().await.unwrap(), pushed);

    session.commit(add("b")).await.unwrap();
    let unrelated = State {
        lineage: "other".into(),
        serial: 99,
        ..State::default()
    };
    for state in [pushed.clone(), unrelated] {
        let refused = session.push(state, false).await;
        assert!(matches!(refused, Err(StoreError::Overwrite(_))));
    }
    session.push(pushed, true).await.unwrap();
    assert_eq!(ids(&store).await, ["a"]);
    assert_eq!(store.read().await.unwrap().serial, 3);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn of_eight_simultaneous_runs_none_loses_its_update() {
    let (_folder, file) = local();
    let (bucket, team) = shared(HOUR);
    for store in [file, team] {
        let runs = (0..8).map(|n| {
            let store = store.clone();
            tokio::spawn(async move { save(&store, &format!("n{n}")).await })
        });
        futures::future::try_join_all(runs).await.unwrap();
        assert_eq!(ids(&store).await.len(), 8);
    }
    assert_eq!(contents(&bucket).await.len(), 3, "state, backup and lock");
}

#[tokio::test]
async fn a_holder_that_lost_its_lease_can_write_nothing() {
    for commits in 0..3 {
        let (bucket, store) = shared(HOUR);
        let paused = lock(&store).await;
        for n in 0..commits {
            paused.commit(add(&format!("n{n}"))).await.unwrap();
        }
        let id = holder(&store).await.id;
        assert!(store.force_unlock("another").await.is_err());
        store.force_unlock(&id).await.unwrap();

        let next = lock(&store).await;
        assert_eq!(next.state().objects.len(), commits);
        let refused = paused.commit(add("late")).await;
        assert!(matches!(refused, Err(StoreError::LockLost { .. })));
        next.commit(add("next")).await.unwrap();
        next.close().await.unwrap();

        let before = contents(&bucket).await;
        assert!(paused.commit(add("late")).await.is_err());
        assert!(paused.push(State::default(), true).await.is_err() || commits == 0);
        assert_eq!(paused.close().await.is_err(), commits > 0);
        assert_eq!(contents(&bucket).await, before);
        assert_eq!(ids(&store).await.len(), commits + 1);
    }
}

#[tokio::test]
async fn a_lease_is_renewed_while_held_and_taken_once_it_has_run_out() {
    let (bucket, store) = shared(Duration::from_millis(40));
    let session = lock(&store).await;
    let key = bucket.key(".lock");
    let first = bucket.get(&key).await.unwrap().unwrap();
    while bucket.get(&key).await.unwrap().unwrap().bytes == first.bytes {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    session.close().await.unwrap();

    // What a killed holder leaves behind.
    bucket.objects.put(&key, first.bytes.into()).await.unwrap();
    save(&store, "a").await;
    assert_eq!(ids(&store).await, ["a"]);
}
