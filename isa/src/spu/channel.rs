//! The channels that the architecture defines, through which a program reaches all that is outside its local store.

macro_rules! channels {
    ($($variant:ident = $number:literal, $name:literal;)*) => {
        /// Its value is the channel's number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Channel {
            $(#[doc = concat!("`$", $name, "`")] $variant = $number,)*
        }

        impl Channel {
            pub const ALL: &[Channel] = &[$(Channel::$variant,)*];

            pub fn from_number(number: u32) -> Option<Channel> {
                match number {
                    $($number => Some(Channel::$variant),)*
                    _ => None,
                }
            }

            /// As assembly writes it, less the dollar sign.
            pub fn name(self) -> &'static str {
                match self {
                    $(Channel::$variant => $name,)*
                }
            }
        }
    };
}

channels! {
    ReadEventStatus        = 0,  "SPU_RdEventStat";
    WriteEventMask         = 1,  "SPU_WrEventMask";
    WriteEventAck          = 2,  "SPU_WrEventAck";
    ReadSignal1            = 3,  "SPU_RdSigNotify1";
    ReadSignal2            = 4,  "SPU_RdSigNotify2";
    WriteDecrementer       = 7,  "SPU_WrDec";
    ReadDecrementer        = 8,  "SPU_RdDec";
    WriteSyncRequest       = 9,  "MFC_WrMSSyncReq";
    ReadEventMask          = 11, "SPU_RdEventMask";
    ReadTagMask            = 12, "MFC_RdTagMask";
    ReadMachineStatus      = 13, "SPU_RdMachStat";
    WriteSrr0              = 14, "SPU_WrSRR0";
    ReadSrr0               = 15, "SPU_RdSRR0";
    LocalAddress           = 16, "MFC_LSA";
    AddressHigh            = 17, "MFC_EAH";
    AddressLow             = 18, "MFC_EAL";
    Size                   = 19, "MFC_Size";
    Tag                    = 20, "MFC_TagID";
    Command                = 21, "MFC_Cmd";
    WriteTagMask           = 22, "MFC_WrTagMask";
    WriteTagUpdate         = 23, "MFC_WrTagUpdate";
    ReadTagStatus          = 24, "MFC_RdTagStat";
    ReadListStallStatus    = 25, "MFC_RdListStallStat";
    WriteListStallAck      = 26, "MFC_WrListStallAck";
    ReadAtomicStatus       = 27, "MFC_RdAtomicStat";
    WriteMailbox           = 28, "SPU_WrOutMbox";
    ReadMailbox            = 29, "SPU_RdInMbox";
    WriteInterruptMailbox  = 30, "SPU_WrOutIntrMbox";
}
