//! Makes glibc's allocator give memory back. Left alone, it keeps the most that each thread ever used.

/// Large blocks are then mapped on their own, and go back to the system when they are freed.
pub(crate) fn configure() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets the allocator's parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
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
