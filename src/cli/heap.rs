//! The heap of a command that builds a GPU's tables and then ends.

use super::code::Input;

/// For a large file, puts the heap's next megabytes on huge pages. The tables of a few thousand forms otherwise take as
/// many page faults, but clearing one huge page would be a quarter of a small job's time.
pub(super) fn prepare_for(input: &Input) {
    const LARGE_BYTES: u64 = 1 << 20;
    if input.path().and_then(|path| path.metadata().ok()).is_some_and(|file| file.len() >= LARGE_BYTES) {
        use_huge_pages();
    }
}

fn use_huge_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt sets the allocator's parameters, the blocks are never used, and the advice changes no contents.
    unsafe {
        const HUGE_PAGE: usize = 2 << 20;
        const BYTES: usize = 12 * HUGE_PAGE;
        const MORE_THAN_IS_FREE: usize = 256 << 10;
        const HEADER_ROOM: usize = 64;
        libc::mallopt(libc::M_TOP_PAD, BYTES as libc::c_int);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 3 * HUGE_PAGE as libc::c_int);
        // One block makes the heap grow, and a second fills it up to the first huge page. Neither is touched, but for
        // the header after it: before the advice, that would make the first huge page small ones.
        let end = std::hint::black_box(libc::malloc(MORE_THAN_IS_FREE)) as usize + MORE_THAN_IS_FREE;
        let start = (end + HEADER_ROOM).next_multiple_of(HUGE_PAGE);
        libc::madvise(start as *mut libc::c_void, BYTES - HUGE_PAGE, libc::MADV_HUGEPAGE);
        std::hint::black_box(libc::malloc(start - end));
    }
}

/// For tables, which the end of the process frees far sooner than their destructors would.
pub(super) fn kept<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
