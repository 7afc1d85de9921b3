//! Memory that requests share. When it is short, the slowest clients lose theirs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;

/// A client is slow once it takes longer than this over a stride: a sixteenth of what it holds, or the shortest.
/// So one that is not slow is done within seconds.
const STRIDE_TIME: Duration = Duration::from_millis(250);
const SHORTEST_STRIDE: usize = 16 << 10;
/// Clients turn slow without any event, so those who wait for room look again.
pub(super) const BETWEEN_TRIES: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct Room(Arc<Mutex<Holders>>);

struct Holders {
    size: usize,
    /// The part of it that slow clients may keep while nobody needs it.
    size_for_clients: usize,
    /// Oldest first.
    all: BTreeMap<u64, Holder>,
    next: u64,
}

#[derive(Default)]
struct Holder {
    bytes: usize,
    transfer: Option<Transfer>,
}

/// A body or an answer on its way. The room owns it, so that cutting its client off frees it at once.
struct Transfer {
    contents: Vec<u8>,
    stride_start: Instant,
    moved_in_stride: usize,
}

impl Holder {
    fn moved(&mut self, bytes: usize) {
        let Some(transfer) = &mut self.transfer else { return };
        transfer.moved_in_stride += bytes;
        if transfer.moved_in_stride >= SHORTEST_STRIDE.max(self.bytes / 16) {
            (transfer.stride_start, transfer.moved_in_stride) = (Instant::now(), 0);
        }
    }
}

impl Holders {
    fn taken(&self) -> usize {
        self.all.values().map(|holder| holder.bytes).sum()
    }

    fn in_transfer(&self) -> usize {
        self.all.values().filter(|holder| holder.transfer.is_some()).map(|holder| holder.bytes).sum()
    }

    fn slowest(&self) -> Option<u64> {
        let starts = self.all.iter().filter_map(|(&id, holder)| Some((holder.transfer.as_ref()?.stride_start, id)));
        starts.min().filter(|(start, _)| start.elapsed() > STRIDE_TIME).map(|(_, id)| id)
    }

    /// Cuts off slow clients until `more` bytes fit, unless they could not even then. If the asker is a client too,
    /// later ones give way to it, or they could fill the room together and none would finish.
    fn clear(&mut self, more: usize, asker: u64) -> Vec<Holder> {
        let is_client = self.all.get(&asker).is_some_and(|holder| holder.transfer.is_some());
        let mut cut = Vec::new();
        loop {
            let (wanted, in_transfer) = (self.taken() + more, self.in_transfer());
            let own = self.all.get(&asker).filter(|_| is_client).map_or(0, |holder| holder.bytes);
            let is_short = wanted > self.size && wanted - (in_transfer - own) <= self.size;
            let latest = || {
                let mut later = self.all.range(asker + 1..).filter(|_| is_client && is_short && more > 0);
                later.rfind(|(_, holder)| holder.transfer.is_some()).map(|(&id, _)| id)
            };
            let victim = (is_short || in_transfer > self.size_for_clients).then(|| self.slowest().or_else(latest));
            match victim.flatten().and_then(|id| self.all.remove(&id)) {
                Some(holder) => cut.push(holder),
                None => return cut,
            }
        }
    }
}

impl Room {
    pub fn new(size: usize, size_for_clients: usize) -> Self {
        Self(Arc::new(Mutex::new(Holders { size, size_for_clients, all: BTreeMap::new(), next: 0 })))
    }

    fn holders(&self) -> MutexGuard<'_, Holders> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn taken_by_clients(&self) -> usize {
        self.holders().in_transfer()
    }

    pub fn taken(&self) -> usize {
        self.holders().taken()
    }

    /// An empty share, for work that no client can slow down.
    pub fn share(&self) -> Share {
        self.admit(Holder::default())
    }

    /// A share that lasts while its client keeps up. `contents` take their memory already, so they always get in.
    pub fn transfer(&self, contents: Vec<u8>) -> Share {
        let bytes = contents.capacity();
        let transfer = Transfer { contents, stride_start: Instant::now(), moved_in_stride: 0 };
        let share = self.admit(Holder { bytes, transfer: Some(transfer) });
        share.insist_on(bytes);
        share
    }

    fn admit(&self, holder: Holder) -> Share {
        let mut holders = self.holders();
        let id = holders.next;
        holders.next += 1;
        holders.all.insert(id, holder);
        Share { room: self.clone(), id }
    }
}

pub(super) struct Share {
    room: Room,
    id: u64,
}

/// The client was the slowest when room was short.
#[derive(Debug, thiserror::Error)]
#[error("the client was cut off to make room")]
pub(super) struct CutOff;

impl Share {
    fn with<T>(&self, act: impl FnOnce(&mut Holder) -> Option<T>) -> Result<T, CutOff> {
        self.room.holders().all.get_mut(&self.id).and_then(act).ok_or(CutOff)
    }

    pub fn size(&self) -> usize {
        self.with(|own| Some(own.bytes)).unwrap_or(0)
    }

    /// Whether the share now has this size.
    pub fn try_resize(&self, bytes: usize) -> bool {
        let mut holders = self.room.holders();
        let Some(more) = holders.all.get(&self.id).map(|own| bytes.saturating_sub(own.bytes)) else { return false };
        let cut = holders.clear(more, self.id);
        let fits = more == 0 || holders.taken() + more <= holders.size;
        let own = holders.all.get_mut(&self.id).filter(|_| fits);
        let is_resized = own.map(|own| own.bytes = bytes).is_some();
        // Freeing takes a while, so others may go on meanwhile.
        drop((holders, cut));
        is_resized
    }

    /// For memory that is in use already, whether it fits or not.
    pub fn insist_on(&self, bytes: usize) {
        self.room.holders().all.entry(self.id).and_modify(|own| own.bytes = bytes);
        self.try_resize(bytes);
    }

    /// Adds what a client sent to a body of at most `most` bytes, or gives false if there is no room yet.
    pub fn try_append(&self, chunk: &[u8], most: usize) -> Result<bool, CutOff> {
        let (length, held) = self.with(|own| Some((own.transfer.as_ref()?.contents.len() + chunk.len(), own.bytes)))?;
        let capacity = if length > held { (length + length / 8).min(most) } else { held };
        let fits = capacity == held || self.try_resize(capacity);
        self.with(|own| {
            let contents = &mut own.transfer.as_mut()?.contents;
            let fits = fits && contents.try_reserve_exact(capacity - contents.len()).is_ok();
            if fits {
                contents.extend_from_slice(chunk);
            }
            // A client that the server keeps waiting is not slow.
            own.moved(if fits { chunk.len() } else { own.bytes + SHORTEST_STRIDE });
            Some(fits)
        })
    }

    /// The whole body, whose room can no longer be taken away.
    pub fn finish(&self) -> Result<Bytes, CutOff> {
        self.with(|own| Some(own.transfer.take()?.contents.into()))
    }

    /// A copy of a part of an answer, since a slice would keep all of it in memory.
    pub fn read(&self, part: std::ops::Range<usize>) -> Result<Bytes, CutOff> {
        self.with(|own| {
            own.moved(part.len());
            Some(Bytes::copy_from_slice(&own.transfer.as_ref()?.contents[part]))
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let _freed_after_the_lock = self.room.holders().all.remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn holding(room: &Room, bytes: usize, seconds_ago: u64) -> Share {
        let share = room.transfer(vec![0; bytes]);
        // A minute from now stands for a client that keeps up, however long the test takes.
        let start = Instant::now() + Duration::from_secs(60) - Duration::from_secs(seconds_ago);
        share.with(|own| own.transfer.as_mut().map(|transfer| transfer.stride_start = start)).unwrap();
        share
    }

    fn is_in(share: &Share) -> bool {
        share.read(0..0).is_ok()
    }

    #[test]
    fn the_slowest_go_first_and_only_as_many_as_are_in_the_way() {
        let room = Room::new(3 * MIB, 3 * MIB);
        let clients = [0, 61, 62].map(|seconds_ago| holding(&room, MIB, seconds_ago));
        let job = room.share();
        assert!(!job.try_resize(4 * MIB) && clients.iter().all(is_in));
        assert!(job.try_resize(MIB));
        assert_eq!(clients.each_ref().map(is_in), [true, true, false]);
        assert!(!job.try_resize(3 * MIB) && is_in(&clients[0]));
    }

    #[test]
    fn a_burst_buys_a_trickle_no_time() {
        let room = Room::new(4 * MIB, 4 * MIB);
        let trickle = holding(&room, 3 * MIB, 61);
        trickle.read(0..SHORTEST_STRIDE).unwrap();
        assert!(room.share().try_resize(2 * MIB) && !is_in(&trickle));
    }

    #[test]
    fn of_quick_uploads_that_do_not_fit_together_the_first_finishes() {
        let room = Room::new(2 * MIB, 2 * MIB);
        let [first, second] = [0; 2].map(|seconds_ago| holding(&room, MIB, seconds_ago));
        assert!(first.try_append(&[1; MIB / 2], 2 * MIB).unwrap() && !is_in(&second));
        assert_eq!(first.finish().unwrap().len(), MIB + MIB / 2);
        assert!(!room.transfer(Vec::new()).try_append(&[1; MIB], MIB).unwrap());
    }
}
