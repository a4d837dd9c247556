//! Says where each cell's value is at each word of the final code.
//!
//! [`holdings`] follows values in the allocator's order, where block parameters are plain to see. Finishing then
//! moves, shares and copies instructions. It is run again here with a [`Trace`](crate::finish::Trace), from which
//! [`views`] learns the allocator's point for each word, and which homes are out of step with that point.

mod contents;
mod holdings;
mod homes;
mod views;

use dag::{Dag, History};
use debug::Places;
use regalloc::{Allocation, Location};
use rtl::{Function, Problem};

use self::contents::Contents;
use self::homes::Homes;
use self::views::Viewed;
use crate::Selected;
use crate::frame::Frame;

pub fn places(
    function: &Function,
    dag: &Dag,
    selected: &Selected,
    allocation: &Allocation,
) -> Result<Places, Problem> {
    let frame = Frame::new(selected, allocation)?;
    let history = History::new(function);
    let Viewed { code, views, holes } = views::views(function, selected, allocation, &frame, &history)?;
    let mut places = Places {
        word_bytes: selected.target.word_bytes(),
        code_bytes: code.bytes(),
        views,
        ..Places::default()
    };
    let mut homes = Homes::new(&code, &frame, allocation);
    let mut contents = Contents::new(function, dag, selected, &frame);
    contents.add_history(&history, &mut places);
    holdings::follow(selected, allocation, |value, location, points| {
        if contents.is_wanted[value] {
            let class = crate::registers::class(selected.function.class(value));
            let mut start = points.start;
            if let Location::Slot(slot) = location {
                let later = &holes[holes.partition_point(|&hole| hole < (slot, start))..];
                for &(_, hole) in later.iter().take_while(|&&hole| hole < (slot, points.end)) {
                    homes.hold(value.raw(), class, location, start..hole, &mut places);
                    start = hole + 1;
                }
            }
            homes.hold(value.raw(), class, location, start..points.end, &mut places);
        }
    });
    contents.add_pins(&mut homes, &mut places);
    places.changes.sort_by_key(|change| change.cell);
    places.holdings.sort_by_key(|holding| holding.value);
    Ok(places)
}
