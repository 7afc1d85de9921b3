//! Counts each thread's memory, and gives memory back. Left alone, glibc's allocator keeps the most that each thread ever used.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use super::Server;
use crate::explorer::limits::Limits;

thread_local! {
    static TAKEN: Cell<isize> = const { Cell::new(0) };
}

/// What this thread has allocated, less what it has freed. A job has a thread to itself, so the change is the job's.
pub(super) fn taken_by_thread() -> isize {
    TAKEN.get()
}

/// Whether the system would give so much more, and some for other requests. Under `ulimit -v`, freed memory keeps
/// its addresses, so the rooms' sums cannot tell.
pub(super) fn is_available(bytes: usize) -> bool {
    const FOR_OTHERS: usize = 48 << 20;
    let Ok(layout) = Layout::array::<u8>(bytes + FOR_OTHERS) else { return false };
    // SAFETY: the layout is not empty, and the block is freed with it, untouched.
    unsafe {
        let block = std::hint::black_box(System.alloc(layout));
        (!block.is_null()).then(|| System.dealloc(block, layout)).is_some()
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline]
fn count(change: isize) {
    TAKEN.set(TAKEN.get().wrapping_add(change));
}

// SAFETY: each call goes on to the system's allocator unchanged, and counting neither allocates nor panics.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}

impl Server {
    pub async fn trim_tables(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let explorer = self.explorer();
            let _ = tokio::task::spawn_blocking(move || {
                explorer.reference.targets.trim(Limits::TABLES_BYTES).then(release)
            })
            .await;
        }
    }
}

/// Large blocks are then mapped on their own, and go back to the system when they are freed.
pub(crate) fn configure() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets the allocator's parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
        // Each arena sets aside 64 MiB of addresses, so under `ulimit -v` they would leave none for use.
        if rlimit::Resource::AS.get_soft().is_ok_and(|limit| limit != rlimit::INFINITY) {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

/// Returns the pages that small blocks have left free.
pub(super) fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim touches only free memory, under the allocator's locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
