use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use foreplan_tests::server::Answer;

use super::*;

#[test]
fn a_locked_provider_needs_no_request_on_the_next_run() {
    let (project, registry) = setup(Some(&genuine().lock_entry()));
    registry.publish(&genuine());
    assert_eq!((installed(&project).as_str(), registry.downloads()), (DOWNLOADED, 1));
    assert_eq!((installed(&project).as_str(), registry.server.asked().len()), (FOUND, 0));
    assert!(files_in_cache(&project, "scratch").is_empty());
}

#[test]
fn an_archive_that_was_changed_in_the_cache_is_downloaded_again() {
    for lock in [None, Some(genuine().lock_entry())] {
        let (project, registry) = setup(lock.as_deref());
        registry.publish(&genuine());
        installed(&project);
        fs::write(&files_in_cache(&project, "archives")[0], tampered().archive).unwrap();
        assert_warns(&project, DOWNLOADED, "no longer matches its checksum");
        assert_eq!(installed(&project), FOUND);
    }
}

#[test]
fn an_earlier_download_is_verified_against_the_current_lock_file() {
    let (project, registry) = setup(None);
    registry.publish(&tampered());
    installed(&project);
    project.write(LOCK, genuine().lock_entry());
    assert_refused(&project, "may have been tampered with");
    registry.publish(&genuine());
    assert_eq!([installed(&project), installed(&project)], [DOWNLOADED, FOUND]);
}

#[test]
fn a_killed_run_leaves_a_working_cache_and_is_cleaned_up() {
    let (project, registry) = setup(Some(&genuine().lock_entry()));
    registry.publish(&genuine());
    let whole = Answer::of(genuine().archive);
    registry.serve_archive(&genuine(), [Answer { stalls_at: Some(100), ..whole.clone() }, whole]);
    let mut child = command(&project).stdout(Stdio::null()).spawn().unwrap();
    while registry.downloads() == 0 {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(files_in_cache(&project, "scratch").len(), 1);
    assert_eq!(installed(&project), DOWNLOADED);
    assert!(files_in_cache(&project, "scratch").is_empty());
}

#[test]
fn runs_may_overlap() {
    let (project, registry) = setup(Some(&genuine().lock_entry()));
    registry.publish(&genuine());
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert!(installed(&project).ends_with(FOUND)));
        }
    });
    assert_eq!(files_in_cache(&project, "archives").len(), 1);
}
