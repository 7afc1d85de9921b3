//! No request holds a turn or memory at the expense of others.

use std::sync::mpsc::channel;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use axum::response::IntoResponse;
use serde_json::json;

use super::limits::{assert_refused, encode, nops, padded};
use crate::explorer::budget;
use crate::explorer::limits::Limits;
use crate::web::server::jobs::Lane;
use crate::web::server::{Expected, Received};
use crate::web::testing::{Site, block_on};

const LONG: Duration = Duration::from_secs(600);

fn turns_taken(site: &Site) -> [usize; 3] {
    let jobs = &site.0.shared.jobs;
    [&jobs.small, &jobs.large, &jobs.spare].map(|lane: &Lane| lane.turns.taken())
}

fn large_source() -> String {
    padded("s_nop 0", Limits::SMALL_BODY_BYTES + 1)
}

#[track_caller]
fn assert_small_requests_go_on(site: &Site) {
    let replies = [site.get("/amdgpu/s_nop"), site.get("/workbench?asm=s_endpgm"), encode(site, &nops(9))];
    assert_eq!(replies.map(|reply| reply.status), [200; 3]);
}

#[test]
fn overload_gets_503_while_pages_and_small_requests_go_on() {
    let site = Site::with("--max-queue 1 --queue-timeout 0.05");
    let lane = &site.0.shared.jobs.large;
    let assert_busy = |flag| {
        let reply = encode(&site, &large_source());
        assert_refused(&reply, 503, flag);
        assert_eq!(reply.headers["retry-after"], "2");
        assert_small_requests_go_on(&site);
    };
    let place = lane.places.enter().unwrap();
    assert_busy("--max-queue");
    drop(place);
    let turn = block_on(lane.turn(LONG)).unwrap();
    assert_busy("--queue-timeout");
    assert!(site.get("/metrics").body.contains("isadex_jobs_running{lane=\"large\"} 1"));
    drop(turn);
    assert_eq!(encode(&site, &large_source()).status, 200);
}

#[test]
fn a_job_that_outgrows_its_body_gives_up_its_turn_and_goes_on_where_it_was() {
    let site = std::sync::Arc::new(Site::with(""));
    let jobs = &site.0.shared.jobs;
    for (body, first_lane) in [(String::new(), [1, 0, 0]), (large_source(), [0, 1, 0])] {
        let (body, site) = (block_on(jobs.receive(body.into(), Expected::Json)).unwrap(), site.clone());
        let work = move |_, _: &_| {
            assert_eq!(turns_taken(&site), first_lane);
            budget::announce(10 * Limits::SMALL_STEPS, 0)?;
            assert_eq!(turns_taken(&site), [0, 0, 1]);
            Ok(().into_response())
        };
        assert_eq!(block_on(jobs.run(body, work)).unwrap().status(), 200);
    }
    assert_eq!(turns_taken(&site), [0; 3]);
}

#[test]
fn runaway_programs_are_refused_and_not_queued_while_the_spare_lane_is_busy() {
    let site = Site::with("--queue-timeout 86400");
    let _turn = block_on(site.0.shared.jobs.spare.turn(LONG)).unwrap();
    for source in [nops(400_000), padded(&nops(400_000), 100_000)] {
        assert_refused(&encode(&site, &source), 503, "far more work than its size suggests");
    }
}

#[test]
fn a_job_ends_when_its_client_leaves() {
    let site = Site::with("--queue-timeout 86400");
    let jobs = &site.0.shared.jobs;
    let _turn = block_on(jobs.spare.turn(LONG)).unwrap();
    // One that computes, and one that waits for the spare lane.
    for steps in [0, 10 * Limits::SMALL_STEPS] {
        let ((started, has_started), (ended, has_ended)) = (tokio::sync::oneshot::channel(), channel());
        let job = jobs.run(Received::default(), move |_, _| {
            started.send(()).unwrap();
            let error = std::iter::repeat_with(|| budget::announce(steps, 0)).find_map(Result::err).unwrap();
            ended.send(error.message.clone()).unwrap();
            Err(error)
        });
        block_on(async {
            tokio::select! { _ = job => panic!("it ended by itself"), _ = has_started => {} }
        });
        assert_eq!(has_ended.recv_timeout(LONG).unwrap(), "The client has left.");
    }
}

#[test]
fn unread_answers_hold_no_turn_and_make_way_for_new_work() {
    let site = Site::with("--max-memory 16MiB");
    let room = &site.0.shared.jobs.work;
    let ask = || {
        let body = json!({ "gpu": "gfx942", "source": nops(8000) }).to_string();
        block_on(site.0.respond(Request::post("/api/v1/encode").body(Body::from(body)).unwrap()))
    };
    let (first, whole) = (ask(), block_on(to_bytes(ask().into_body(), usize::MAX)).unwrap());
    assert_eq!((room.taken(), turns_taken(&site)), (whole.len(), [0; 3]));

    // Other jobs have all the rest, and the first reader is in the way once it has been slow for long enough.
    let others = room.share();
    others.insist_on(site.0.shared.settings.limits.room_for_work() - whole.len());
    while room.taken_by_clients() > 0 {
        others.try_resize(site.0.shared.settings.limits.room_for_work());
    }
    assert!(block_on(to_bytes(first.into_body(), usize::MAX)).is_err());
    drop(others);
    assert_eq!(room.taken(), 0);
}
