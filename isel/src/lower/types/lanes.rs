//! Takes vectors of any form apart, puts them together, and moves their lanes about.

use sedge_ir::{Access, BinaryOp, ByteOrder, ConvertOp, IntCond, Type};
use smallvec::SmallVec;

use super::Form;
use crate::dag::{Node, low_mask};
use crate::lower::{Lowerer, Val, Vals};

type Order = SmallVec<[Option<u16>; 16]>;

impl Lowerer<'_> {
    /// A vector of `i1` from integer lanes that are 0 or -1.
    pub fn mask(&mut self, wide: Val) -> Val {
        self.add_form(Node::Mask { wide }, wide.ty).retyped(wide.ty.with_element(Type::I1))
    }

    /// The integer lanes behind a vector of `i1`, if it is held that way.
    pub fn mask_lanes(&self, mask: Val) -> Option<Val> {
        match self.dag[mask.node] {
            Node::Mask { wide } => Some(Val { node: wide, ty: self.dag.ty(mask.node) }),
            _ => None,
        }
    }

    /// A vector of `i1` as integer lanes that are 0 or -1.
    pub fn wide_mask(&mut self, mask: Val, ty: Type) -> Val {
        if let Some(wide) = self.mask_lanes(mask) {
            return if wide.ty == ty { wide } else { self.convert(ConvertOp::SignExtend, mask, ty) };
        }
        let lanes: Vals =
            self.lanes(mask).iter().map(|&lane| self.resize_signed(lane, ty.element())).collect();
        self.build_vector(&lanes)
    }

    pub fn lanes(&mut self, vector: Val) -> Vals {
        (0..vector.ty.lanes()).map(|index| self.lane(vector, index)).collect()
    }

    pub fn lane(&mut self, vector: Val, index: u32) -> Val {
        let element = vector.ty.element();
        if let Some(wide) = self.mask_lanes(vector) {
            let lane = self.lane(wide, index);
            return self.convert(ConvertOp::Truncate, lane, element);
        }
        match self.dag[vector.node] {
            Node::Lanes { lanes } | Node::BuildVector { lanes } => {
                Val { node: self.dag.list(lanes)[index as usize], ty: element }
            }
            Node::Splat { scalar } => Val { node: scalar, ty: element },
            Node::Pair { .. } => {
                let (low, high) = self.halves(vector);
                let count = low.ty.lanes();
                self.lane(if index < count { low } else { high }, index % count)
            }
            Node::Literal(literal) => {
                let bits = self.dag.literals[literal] >> self.lane_shift(self.whole(vector).ty, index);
                self.int(element, bits as u64)
            }
            _ => {
                let (vector, index) = (self.whole(vector), self.int(Type::I32, index.into()));
                self.emit(Node::ExtractLane { vector, index }, element)
            }
        }
    }

    /// Where a lane lies when its vector is seen as one integer.
    pub(super) fn lane_shift(&self, ty: Type, index: u32) -> u32 {
        let is_little = self.shape.layout.byte_order == ByteOrder::Little;
        ty.element_bits() * if is_little { index } else { ty.lanes() - 1 - index }
    }

    /// The bits that every lane of a constant vector has.
    pub fn splat_constant(&self, vector: Val) -> Option<u64> {
        let (bits, whole) = (self.dag.literal(vector.node)?, self.register_type(vector.ty));
        let lane = bits as u64 & low_mask(whole.element_bits());
        (bits == repeated(lane, whole)).then_some(lane)
    }

    /// The scalar that plainly fills every lane of a vector.
    pub fn splat_scalar(&mut self, vector: Val) -> Option<Val> {
        match self.dag[vector.node] {
            Node::Splat { scalar } => Some(Val { node: scalar, ty: vector.ty.element() }),
            _ => self.splat_constant(vector).map(|bits| self.int(vector.ty.element(), bits)),
        }
    }

    pub fn splat(&mut self, scalar: Val, ty: Type) -> Val {
        match self.form(ty) {
            Form::Legal if let Some(bits) = self.small_constant(scalar) => {
                self.literal(ty, repeated(bits, ty))
            }
            Form::Legal => self.emit(Node::Splat { scalar }, ty),
            Form::Widened(whole) => self.splat(scalar, whole).retyped(ty),
            Form::Split(half) => {
                let half = self.splat(scalar, half);
                self.add_form(Node::Pair { low: half, high: half }, ty)
            }
            _ => self.build_vector(&Vals::from_elem(scalar, ty.lanes() as usize)),
        }
    }

    /// The registers that hold a vector, if only the last can have lanes to spare.
    pub fn registers(&mut self, vector: Val) -> Option<Vals> {
        match self.form(vector.ty) {
            Form::Legal | Form::Widened(_) => Some(Vals::from_elem(self.whole(vector), 1)),
            Form::Split(_) if vector.ty.lanes().is_power_of_two() => {
                let mut registers = Vals::new();
                self.take_apart(vector, &mut registers);
                Some(registers)
            }
            _ => None,
        }
    }

    /// A constant of a legal vector type.
    pub fn literal(&mut self, ty: Type, bits: u128) -> Val {
        let literal = *self.context.literals.entry(bits).or_insert_with(|| self.dag.literals.push(bits));
        self.add(Node::Literal(literal), ty)
    }

    pub fn build_vector(&mut self, lanes: &[Val]) -> Val {
        let ty = lanes[0].ty.by(lanes.len() as u32);
        let is_splat = lanes.iter().all(|&lane| lane == lanes[0]);
        match self.form(ty) {
            Form::Scalarized => {
                let lanes = self.add_list(lanes);
                self.add_form(Node::Lanes { lanes }, ty)
            }
            Form::Split(_) => {
                let (first, last) = lanes.split_at(lanes.len() / 2);
                let (low, high) = (self.build_vector(first), self.build_vector(last));
                self.add_form(Node::Pair { low, high }, ty)
            }
            Form::Widened(whole) => {
                let padding = if is_splat { lanes[0] } else { self.int(ty.element(), 0) };
                let mut padded = Vals::from_slice(lanes);
                padded.resize(whole.lanes() as usize, padding);
                self.build_vector(&padded).retyped(ty)
            }
            _ if let Some(bits) = self.literal_bits(ty, lanes) => self.literal(ty, bits),
            _ if is_splat => self.emit(Node::Splat { scalar: lanes[0] }, ty),
            _ => {
                let lanes = self.add_list(lanes);
                self.emit(Node::BuildVector { lanes }, ty)
            }
        }
    }

    fn literal_bits(&mut self, ty: Type, lanes: &[Val]) -> Option<u128> {
        let place =
            |(&lane, index)| Some(u128::from(self.small_constant(lane)?) << self.lane_shift(ty, index));
        lanes.iter().zip(0..).map(place).sum()
    }

    /// `count` lanes from `first` on. Those past the vector's end are undefined.
    pub fn subvector(&mut self, vector: Val, first: u32, count: u32) -> Val {
        let ty = vector.ty.by(count);
        match self.form(vector.ty) {
            _ if let Some(wide) = self.mask_lanes(vector) => {
                let wide = self.subvector(wide, first, count);
                self.mask(wide)
            }
            _ if first == 0 && self.register_type(ty) == self.register_type(vector.ty) => vector.retyped(ty),
            Form::Split(half) if ty == half && first == 0 => self.halves(vector).0,
            Form::Split(half) if ty == half && first == count => self.halves(vector).1,
            _ => {
                let lane = |index| (index < vector.ty.lanes()).then_some(index as u16);
                self.shuffle(vector, vector, &(first..first + count).map(lane).collect::<Order>())
            }
        }
    }

    pub fn concatenate(&mut self, first: Val, last: Val) -> Val {
        let ty = first.ty.by(2 * first.ty.lanes());
        if let Form::Split(_) = self.form(ty) {
            return self.add_form(Node::Pair { low: first, high: last }, ty);
        }
        self.shuffle(first, last, &(0..2 * first.ty.lanes() as u16).map(Some).collect::<Order>())
    }

    /// Picks lanes from two vectors of one type. `None` leaves a lane undefined.
    pub fn shuffle(&mut self, lhs: Val, rhs: Val, order: &[Option<u16>]) -> Val {
        let ty = lhs.ty.by(order.len() as u32);
        if let Some(wide) = self.mask_lanes(lhs).or(self.mask_lanes(rhs)) {
            let (lhs, rhs) = (self.wide_mask(lhs, wide.ty), self.wide_mask(rhs, wide.ty));
            let wide = self.shuffle(lhs, rhs, order);
            return self.mask(wide);
        }
        match self.form(ty) {
            Form::Split(_) => {
                let (first, last) = order.split_at(order.len() / 2);
                let (low, high) = (self.shuffle(lhs, rhs, first), self.shuffle(lhs, rhs, last));
                self.add_form(Node::Pair { low, high }, ty)
            }
            Form::Legal | Form::Widened(_)
                if let Some(shuffled) = self.shuffle_registers([lhs, rhs], order) =>
            {
                shuffled.retyped(ty)
            }
            _ => self.shuffle_by_lanes(lhs, rhs, order),
        }
    }

    pub(in crate::lower) fn shuffle_by_lanes(&mut self, lhs: Val, rhs: Val, order: &[Option<u16>]) -> Val {
        let count = lhs.ty.lanes();
        let pick = |&index: &Option<u16>| match index.map(u32::from) {
            Some(index) => self.lane(if index < count { lhs } else { rhs }, index % count),
            None => self.int(lhs.ty.element(), 0),
        };
        let lanes: Vals = order.iter().map(pick).collect();
        self.build_vector(&lanes)
    }

    /// One legal shuffle, if the lanes come from no more than two registers.
    fn shuffle_registers(&mut self, sources: [Val; 2], order: &[Option<u16>]) -> Option<Val> {
        let whole = self.register_type(sources[0].ty.by(order.len() as u32));
        let mut registers = SmallVec::<[Val; 2]>::new();
        let mut within = Order::from_elem(None, whole.lanes() as usize);
        for (picked, index) in within.iter_mut().zip(order) {
            let Some(index) = index.map(u32::from) else { continue };
            let count = sources[0].ty.lanes();
            let (register, lane) = self.register_with(sources[(index / count) as usize], index % count)?;
            if !registers.contains(&register) {
                registers.push(register);
            }
            let side = registers.iter().position(|&known| known == register).filter(|&side| side < 2)?;
            *picked = Some((side as u32 * whole.lanes() + lane) as u16);
        }
        let (&lhs, &rhs) = (registers.first()?, registers.last()?);
        if within.iter().zip(0..).all(|(picked, index)| picked.is_none_or(|picked| picked == index)) {
            return Some(lhs);
        }
        let order = self.dag.lane_orders.push(within[..].into());
        Some(self.emit(Node::Shuffle { lhs, rhs, order }, whole))
    }

    /// The vector register that holds a lane, and the lane's index there.
    fn register_with(&self, vector: Val, index: u32) -> Option<(Val, u32)> {
        match self.form(vector.ty) {
            Form::Scalarized => None,
            Form::Split(half) => {
                let (low, high) = self.halves(vector);
                self.register_with(if index < half.lanes() { low } else { high }, index % half.lanes())
            }
            _ => Some((self.whole(vector), index)),
        }
    }

    pub(super) fn extract_lane(&mut self, vector: Val, index: Val) -> Val {
        let last = vector.ty.lanes() - 1;
        if let Some(index) = self.small_constant(index) {
            return self.lane(vector, index.min(last.into()) as u32);
        }
        if let Some((_, address)) = self.spill_for_lane(vector, index) {
            return self.load(vector.ty.element(), address, Access::plain(lane_align(vector.ty)));
        }
        let index = self.resize(index, Type::I32);
        let mut result = self.lane(vector, last);
        for candidate in 0..last {
            let (is_chosen, lane) =
                (self.compare_with(IntCond::Eq, index, candidate.into()), self.lane(vector, candidate));
            result = self.select(is_chosen, lane, result);
        }
        result
    }

    pub(super) fn insert_lane(&mut self, vector: Val, index: Val, scalar: Val) -> Val {
        if let Some(index) = self.small_constant(index) {
            return self.with_lane(vector, index.min((vector.ty.lanes() - 1).into()) as u32, scalar);
        }
        if let Some((start, address)) = self.spill_for_lane(vector, index) {
            self.store(address, scalar, Access::plain(lane_align(vector.ty)));
            return self.load(vector.ty, start, Access::plain(self.shape.layout.natural_align(vector.ty)));
        }
        let index = self.resize(index, Type::I32);
        let mut lanes = self.lanes(vector);
        for (lane, candidate) in lanes.iter_mut().zip(0..) {
            let is_chosen = self.compare_with(IntCond::Eq, index, candidate);
            *lane = self.select(is_chosen, scalar, *lane);
        }
        self.build_vector(&lanes)
    }

    pub fn with_lane(&mut self, vector: Val, index: u32, scalar: Val) -> Val {
        match self.form(vector.ty) {
            Form::Split(half) => {
                let (mut low, mut high) = self.halves(vector);
                let changed = if index < half.lanes() { &mut low } else { &mut high };
                *changed = self.with_lane(*changed, index % half.lanes(), scalar);
                self.add_form(Node::Pair { low, high }, vector.ty)
            }
            Form::Scalarized => self.rebuild_with_lane(vector, index, scalar),
            _ => {
                let (whole, index) = (self.whole(vector), self.int(Type::I32, index.into()));
                self.emit(Node::InsertLane { vector: whole, index, scalar }, whole.ty).retyped(vector.ty)
            }
        }
    }

    pub(in crate::lower) fn rebuild_with_lane(&mut self, vector: Val, index: u32, scalar: Val) -> Val {
        let mut lanes = self.lanes(vector);
        lanes[index as usize] = scalar;
        self.build_vector(&lanes)
    }

    /// Stores a vector on the stack, if its lanes have addresses. Gives its address and one lane's,
    /// which stays inside it whatever the index is.
    fn spill_for_lane(&mut self, vector: Val, index: Val) -> Option<(Val, Val)> {
        if !vector.ty.element_bits().is_multiple_of(8) {
            return None;
        }
        let start = self.spill(vector);
        let index = self.resize(index, start.ty);
        let bound = if vector.ty.lanes().is_power_of_two() { BinaryOp::And } else { BinaryOp::UMin };
        let index = self.binary_with(bound, index, (vector.ty.lanes() - 1).into());
        let offset = self.binary_with(BinaryOp::Mul, index, vector.ty.element().bytes().into());
        Some((start, self.binary(BinaryOp::Add, start, offset)))
    }
}

/// The bits of a legal vector with the same bits in every lane.
fn repeated(lane: u64, ty: Type) -> u128 {
    (0..ty.lanes().ilog2()).fold(lane.into(), |bits: u128, step| bits | bits << (ty.element_bits() << step))
}

/// The alignment of any lane of a naturally aligned vector.
fn lane_align(vector: Type) -> sedge_ir::Align {
    const LARGEST: u64 = 16;
    sedge_ir::Align::dividing(u64::from(vector.element().bytes()) | LARGEST)
}
