//! Data on the target.

use sedge::{Data, Engine, Func};

use crate::boundary::{Array, Count, NewHandle, Out, Text, answer, attempt, create, frees, given};
use crate::error::{Outcome, misuse};

frees!(sedge_data_free: Data);

#[unsafe(no_mangle)]
extern "C" fn sedge_data_new(
    engine: Option<&Engine>,
    name: Text,
    size: usize,
    align: usize,
    out: NewHandle<'_, Data>,
) -> Outcome {
    create(out, || Ok(given(engine, "engine")?.data(name.get("name")?, size, align)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_data_address(data: Option<&Data>, out: Out<'_, u64>) -> Outcome {
    answer(out, || Ok(given(data, "data")?.address()))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_data_read(
    data: Option<&Data>,
    offset: usize,
    mut bytes: Array<u8>,
    size: Count,
) -> Outcome {
    attempt(|| {
        let (data, room) = (given(data, "data")?, bytes.room(size, "bytes")?);
        if room.len() > data.size() {
            return Err(misuse(format!("@{} has only {} bytes", data.name(), data.size())));
        }
        let mut contents = vec![0; room.len()];
        data.read_slice(offset, &mut contents)?;
        room.write_copy_of_slice(&contents);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_data_write(data: Option<&Data>, offset: usize, bytes: Array<u8>, size: Count) -> Outcome {
    attempt(|| Ok(given(data, "data")?.write_slice(offset, bytes.get(size, "bytes")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_data_point_to_func(data: Option<&Data>, offset: usize, func: Option<&Func>) -> Outcome {
    attempt(|| Ok(given(data, "data")?.point_to_func(offset, given(func, "func")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_data_point_to_data(
    data: Option<&Data>,
    offset: usize,
    other: Option<&Data>,
    other_offset: usize,
) -> Outcome {
    attempt(|| Ok(given(data, "data")?.point_to_data(offset, given(other, "other")?, other_offset)?))
}
