//! Fits the length of blocks to the time between events.
//!
//! The block that an event falls in runs slowly, before the event and after it. So frequent
//! events call for short blocks, and otherwise long ones compile to better code.

const LONGEST_PAGE: u32 = 2048;
const SHORTEST_PAGE: u32 = 32;
const FIRST_REVIEW_CYCLES: u64 = 1 << 15;
const NOWHERE: u32 = u32::MAX;

pub(super) struct Pace {
    pub page_bytes: u32,
    /// Where the last events left code that was being stepped. There are several because tasks take turns.
    resumes: [u32; 8],
    events: u64,
    /// The cycle at which the count of events began, once it has.
    since: Option<u64>,
    /// It doubles with each change, since a change costs every translation.
    review_cycles: u64,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            page_bytes: LONGEST_PAGE,
            resumes: [NOWHERE; 8],
            events: 0,
            since: None,
            review_cycles: FIRST_REVIEW_CYCLES,
        }
    }
}

impl Pace {
    pub fn note_event(&mut self, resume: u32) {
        self.resumes[self.events as usize % self.resumes.len()] = resume;
        self.count_event();
    }

    #[inline(always)]
    pub fn count_event(&mut self) {
        self.events += 1;
    }

    /// Whether only an event's timing has brought the code here, so that a block would be wasted.
    pub fn resumes_at(&mut self, address: u32) -> bool {
        let found = self.resumes.iter_mut().find(|resume| **resume == address);
        found.map(|resume| *resume = NOWHERE).is_some()
    }

    /// Whether events have made the blocks short.
    pub fn is_quick(&self) -> bool {
        self.page_bytes <= 4 * SHORTEST_PAGE
    }

    pub fn restart(&mut self) {
        (self.since, self.events) = (None, 0);
    }

    /// Returns whether the size of a page has changed.
    #[inline(always)]
    pub fn review(&mut self, now: u64) -> bool {
        let passed = now.saturating_sub(*self.since.get_or_insert(now));
        passed >= self.review_cycles && self.choose(passed)
    }

    #[cold]
    fn choose(&mut self, cycles: u64) -> bool {
        // An event costs in proportion to a page, and the ends of pages in inverse proportion.
        let wanted = cycles
            .checked_div(self.events)
            .map_or(u64::MAX, |apart| 2 * apart.isqrt());
        let wanted = 1
            << wanted
                .clamp(SHORTEST_PAGE.into(), LONGEST_PAGE.into())
                .ilog2();
        self.restart();
        let is_far = wanted >= 4 * self.page_bytes || 4 * wanted <= self.page_bytes;
        if is_far {
            self.page_bytes = wanted;
            self.review_cycles *= 2;
        }
        is_far
    }
}
