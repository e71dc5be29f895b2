//! Searches a text for many secrets at once.
//!
//! Each text to search for is a needle. A plan can hold thousands of long secrets, and an Aho-Corasick automaton for
//! them takes longer to build than the plan takes to read. So needles are looked up in a hash map, and a Bloom filter
//! on a few of their bytes rules out nearly every position of the text before that.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::spellings::MIN_LENGTH;

/// The filter has 2^21 bits, which is 256 kB.
const FILTER_INDEX_BITS: u32 = 21;
/// Where all needles are long, a text is probed only once in so many bytes.
const MAX_STRIDE: usize = 8;
/// A search may compare this many bytes for each byte of the text, plus the base, which keeps it linear.
const BUDGET_PER_BYTE: usize = 256;
const BASE_BUDGET: usize = 1 << 16;

/// Consecutive bytes of a needle or a text, as many as the shortest possible needle has.
type Window = [u8; MIN_LENGTH];

/// How a needle spells its secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The secret itself.
    Plain,
    /// The secret itself, but so short that it counts only where it is not part of a longer name.
    Word,
    /// The secret as it is written inside JSON or a URL. Matches that cover several secrets also have this form.
    Escaped,
    Base64,
}

impl Form {
    /// Whether a text in this form is exactly the secret.
    pub fn is_verbatim(self) -> bool {
        matches!(self, Form::Plain | Form::Word)
    }
}

/// A copy of a secret in a text.
pub struct Match {
    pub range: Range<usize>,
    pub token: u64,
    pub form: Form,
}

#[derive(Clone, Copy)]
struct Needle {
    token: u64,
    form: Form,
}

/// The needles of one run.
#[derive(Clone, Default)]
pub struct NeedleIndex {
    needles: FxHashMap<Box<[u8]>, Needle>,
    /// The lengths of the needles that start with these bytes, shortest first.
    lengths_by_start: FxHashMap<Window, Vec<usize>>,
    filter: WindowFilter,
    shortest_length: Option<usize>,
}

/// A search has compared more bytes than its text allows.
struct OverBudget;

impl NeedleIndex {
    pub fn is_empty(&self) -> bool {
        self.needles.is_empty()
    }

    /// The token of the needle that equals the whole text.
    pub fn token_of(&self, text: &str) -> Option<u64> {
        self.needles.get(text.as_bytes()).map(|needle| needle.token)
    }

    /// Adds a needle, unless it is too short. An encoded form never replaces a needle that is already there.
    pub fn insert(&mut self, needle: &str, token: u64, form: Form) {
        let bytes = needle.as_bytes();
        let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) else { return };
        if !form.is_verbatim() && self.needles.contains_key(bytes) {
            return;
        }
        let length = bytes.len();
        self.needles.insert(bytes.into(), Needle { token, form });
        self.shortest_length = Some(self.shortest_length.map_or(length, |shortest| shortest.min(length)));
        let lengths = self.lengths_by_start.entry(*first).or_default();
        if let Err(position) = lengths.binary_search(&length) {
            lengths.insert(position, length);
        }
        for window in bytes.array_windows().take(MAX_STRIDE) {
            self.filter.insert(window, Place::NearStart);
        }
        self.filter.insert(first, Place::Start);
        self.filter.insert(last, Place::End { needle_length: length });
    }

    /// The copies in a text, in order. Overlapping ones are joined.
    pub fn find(&self, text: &str) -> Vec<Match> {
        match self.find_within_budget(text.as_bytes()) {
            Ok(matches) => matches,
            // Only a text that was made to be slow gets here, and hiding all of it is safe.
            Err(OverBudget) => vec![Match { range: 0..text.len(), token: 0, form: Form::Escaped }],
        }
    }

    fn find_within_budget(&self, text: &[u8]) -> Result<Vec<Match>, OverBudget> {
        let mut matches: Vec<Match> = Vec::new();
        let mut budget = BUDGET_PER_BYTE * text.len() + BASE_BUDGET;
        for start in self.likely_starts(text) {
            let covered_until = matches.last().map_or(0, |previous| previous.range.end);
            let Some(next) = self.longest_match_at(text, start, covered_until, &mut budget)? else { continue };
            if let Some(previous) = matches.last_mut()
                && start < covered_until
            {
                previous.range.end = next.range.end;
                previous.form = Form::Escaped;
            } else {
                matches.push(next);
            }
        }
        Ok(matches)
    }

    /// The positions where a needle may start, in order.
    ///
    /// The filter holds each of the first windows of a needle, so a probe at every few bytes meets one of them. Only
    /// the positions just before a successful probe are then tried one by one.
    fn likely_starts(&self, text: &[u8]) -> Vec<usize> {
        let mut starts = Vec::new();
        let Some(shortest_length) = self.shortest_length else { return starts };
        let Some(last_start) = text.len().checked_sub(shortest_length) else { return starts };
        let stride = MAX_STRIDE.min(shortest_length + 1 - MIN_LENGTH);
        for stride_start in (0..=last_start).step_by(stride) {
            let probe = stride_start + stride - 1;
            if !self.filter.may_contain_window_at(text, probe, Place::NearStart) {
                continue;
            }
            for start in stride_start..=probe.min(last_start) {
                if self.filter.may_contain_window_at(text, start, Place::Start) {
                    starts.push(start);
                }
            }
        }
        starts
    }

    /// The longest needle that begins at `start` and ends after `covered_until`, where the previous match ends.
    fn longest_match_at(
        &self,
        text: &[u8],
        start: usize,
        covered_until: usize,
        budget: &mut usize,
    ) -> Result<Option<Match>, OverBudget> {
        let rest = text.get(start..).unwrap_or_default();
        let Some(first) = rest.first_chunk::<MIN_LENGTH>() else { return Ok(None) };
        let Some(lengths) = self.lengths_by_start.get(first) else { return Ok(None) };
        let fitting_count = lengths.partition_point(|&length| length <= rest.len());
        for &length in lengths.iter().take(fitting_count).rev() {
            let range = start..start + length;
            if range.end <= covered_until {
                break;
            }
            let last_window = range.end - MIN_LENGTH;
            if !self.filter.may_contain_window_at(text, last_window, Place::End { needle_length: length }) {
                *budget = budget.checked_sub(1).ok_or(OverBudget)?;
                continue;
            }
            *budget = budget.checked_sub(length).ok_or(OverBudget)?;
            if let Some(candidate) = rest.get(..length)
                && let Some(&Needle { token, form }) = self.needles.get(candidate)
                && (form != Form::Word || is_whole_name(text, &range))
            {
                return Ok(Some(Match { range, token, form }));
            }
        }
        Ok(None)
    }
}

/// Whether the range is no part of a longer name, as `admin` is of `admin-role` and of `aws_iam_role.admin`.
fn is_whole_name(text: &[u8], range: &Range<usize>) -> bool {
    let before = text.get(..range.start).unwrap_or_default();
    let after = text.get(range.end..).unwrap_or_default();
    !continues_name(before.iter().rev()) && !continues_name(after.iter())
}

/// Whether the bytes beside a word, nearest first, belong to the same name. A dot counts only if more follows it.
fn continues_name<'t>(mut neighbours: impl Iterator<Item = &'t u8>) -> bool {
    let mut neighbour = neighbours.next();
    if neighbour == Some(&b'.') {
        neighbour = neighbours.next();
    }
    neighbour.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
}

/// Where in a needle a window lies.
#[derive(Clone, Copy)]
enum Place {
    Start,
    /// It begins within the first [`MAX_STRIDE`] bytes.
    NearStart,
    End {
        needle_length: usize,
    },
}

/// A Bloom filter of windows and their places. It can wrongly say yes, but never wrongly no.
#[derive(Clone, Default)]
struct WindowFilter {
    /// This stays empty until the first insert, since most plans have no secrets.
    words: Vec<u64>,
}

impl WindowFilter {
    fn insert(&mut self, window: &Window, place: Place) {
        self.words.resize((1 << FILTER_INDEX_BITS) / 64, 0);
        let bit = WindowFilter::bit_index(window, place);
        if let Some(word) = self.words.get_mut(bit / 64) {
            *word |= 1 << (bit % 64);
        }
    }

    fn may_contain_window_at(&self, text: &[u8], position: usize, place: Place) -> bool {
        let Some(window) = text.get(position..).and_then(<[u8]>::first_chunk) else { return false };
        let bit = WindowFilter::bit_index(window, place);
        self.words.get(bit / 64).is_some_and(|word| word & (1 << (bit % 64)) != 0)
    }

    /// Hashes a window and its place by Fibonacci hashing: one multiplication, of which the top bits are kept.
    fn bit_index(window: &Window, place: Place) -> usize {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        // No needle is shorter than a window, so these numbers cannot collide.
        let place_number = match place {
            Place::Start => 0,
            Place::NearStart => 1,
            Place::End { needle_length } => needle_length as u64,
        };
        let key = u64::from(u32::from_le_bytes(*window)) | (place_number << 32);
        (key.wrapping_mul(GOLDEN_RATIO) >> (64 - FILTER_INDEX_BITS)) as usize
    }
}
