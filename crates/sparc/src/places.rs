//! Says where each cell's value is at each word of the final code.
//!
//! A variable is found in three steps, and each word of code has a coordinate for each:
//!
//! | Step | Found by | Coordinate |
//! |---|---|---|
//! | Variable to cells | `debug::variables`, from the debug records | The word's origin |
//! | Cell to values | [`contents`] | That origin's time |
//! | Value to registers and slots | [`holdings`], a forward dataflow that keeps dead values | The allocator's point |
//!
//! The last two depend only on the RTL. Finishing then moves, shares and copies instructions. A function's code is
//! cached whether or not debug information is wanted, so finishing is run again here, with a
//! [`Trace`](crate::routine::trace::Trace), and [`check_traced_code`] confirms that it makes the same words. From the
//! trace, [`views`] learns the point of each word and its *hazards*: the registers whose writes changed places with
//! it or were speculative, which are not trusted there. A word of a merged tail has the coordinates of every path.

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
pub use self::views::check_traced_code;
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
