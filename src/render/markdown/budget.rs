//! Fits a comment into a size limit by shortening and dropping its least important parts.

/// What goes first is dropped last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Verdict,
    Loss,
    Error,
    Destruction,
    Warning,
    Change,
    Gain,
    Extra,
}

pub struct Part {
    pub rank: Rank,
    pub full: String,
    /// What stands in when the whole does not fit.
    pub brief: Option<String>,
}

impl Part {
    pub fn new(rank: Rank, full: String) -> Part {
        Part { rank, full, brief: None }
    }
}

/// Its opening and closing are written only if one of its parts is.
pub struct Section {
    pub opening: String,
    pub parts: Vec<Part>,
    pub closing: &'static str,
}

/// Room for the note that says what was dropped.
const NOTE_BYTES: usize = 200;

/// The limit is taken in bytes, of which a text never has fewer than characters.
pub fn fit(sections: &[Section], limit: usize) -> String {
    let frame = |section: &Section| section.opening.len() + section.closing.len();
    let parts =
        || sections.iter().enumerate().flat_map(|(at, section)| section.parts.iter().map(move |part| (at, part)));
    let size = sections.iter().map(frame).sum::<usize>() + parts().map(|(_, part)| part.full.len()).sum::<usize>();
    let mut room = if size <= limit { limit } else { limit.saturating_sub(NOTE_BYTES) };

    let mut chosen: Vec<(usize, &Part, Option<&str>)> = parts().map(|(at, part)| (at, part, None)).collect();
    let mut ranked: Vec<_> = chosen.iter_mut().collect();
    ranked.sort_by_key(|(_, part, _)| part.rank);
    // Every part is named before any is told in full.
    let mut is_open = vec![false; sections.len()];
    for (at, part, text) in &mut ranked {
        let (Some(section), Some(is_open)) = (sections.get(*at), is_open.get_mut(*at)) else { continue };
        let shortest = part.brief.as_deref().filter(|brief| brief.len() < part.full.len()).unwrap_or(&part.full);
        if let Some(left) = room.checked_sub(shortest.len() + if *is_open { 0 } else { frame(section) }) {
            (room, *text, *is_open) = (left, Some(shortest), true);
        }
    }
    for (_, part, text) in &mut ranked {
        if let Some(left) = text.and_then(|text| room.checked_sub(part.full.len() - text.len())) {
            (room, *text) = (left, Some(part.full.as_str()));
        }
    }

    let mut comment = String::new();
    for run in chosen.chunk_by(|a, b| a.0 == b.0) {
        let section = run.iter().find(|(.., text)| text.is_some()).and_then(|(at, ..)| sections.get(*at));
        if let Some(section) = section {
            comment.push_str(&section.opening);
            comment.extend(run.iter().filter_map(|(.., text)| *text));
            comment.push_str(section.closing);
        }
    }
    let dropped = chosen.iter().filter(|(.., text)| text.is_none()).count();
    let shortened =
        chosen.iter().filter(|(_, part, text)| text.is_some_and(|text| text.len() < part.full.len())).count();
    if dropped + shortened > 0 {
        comment.push_str(&format!(
            "**This report is cut to fit {limit} characters:** {dropped} of the least important entries are left out \
             and {shortened} are shortened. `--format html` has them all.\n"
        ));
    }
    comment
}
