/* Parking, sleeping and waking in btl/sm (doorbell.c), with sleeps that never time out. A lost wake-up leaves
 * the receiver asleep for good, which spin reports as an invalid end state.
 *
 * Reordering is explicit: a sender's stamp waits in a store buffer while its later loads go ahead. Only its
 * own read-modify-write or the receiver's barrier forces it out. Each -DBREAK_ removes one step. */
#define SENDERS 2
/* The first sends two messages, and the second one. */
#define MESSAGES(who) (2 - who)

byte stamped[SENDERS];
byte buffered[SENDERS];
bool parked[SENDERS];
bool rung[SENDERS];
bool summary;
bool asleep;
bool descriptor_is_readable;

inline flush(who)
{
    stamped[who] = buffered[who]
}

active [SENDERS] proctype sender()
{
    byte me = _pid;
    bool was_set;
    do
    :: buffered[me] == MESSAGES(me) -> break
    :: else ->
        buffered[me]++;
        if
        :: parked[me] ->
            atomic { flush(me); was_set = parked[me]; parked[me] = false };
            if
            :: was_set ->
                rung[me] = true;
                summary = true;
                atomic { was_set = asleep; asleep = false };
                if
                :: was_set -> descriptor_is_readable = true
                :: else
                fi
            :: else
            fi
        :: else
        fi
    od
}

active proctype memory()
{
end:
    do
    :: atomic { stamped[0] != buffered[0] -> flush(0) }
    :: atomic { stamped[1] != buffered[1] -> flush(1) }
    od
}

inline poll()
{
    worked = false;
    if
    :: summary ->
        summary = false;
#ifndef BREAK_RING_IS_WORK
        worked = true;
#endif
        for (each : 0 .. SENDERS - 1) {
            atomic { polled[each] = polled[each] || rung[each]; rung[each] = false }
        }
    :: else
    fi;
    for (each : 0 .. SENDERS - 1) {
        if
        :: polled[each] && stamped[each] > received[each] -> received[each]++; worked = true
        :: else
        fi
    }
}

inline park()
{
    for (each : 0 .. SENDERS - 1) {
        if
        :: polled[each] -> parked[each] = true
        :: else
        fi
    };
#ifndef BREAK_BARRIER
    flush(0);
    flush(1);
#endif
    for (each : 0 .. SENDERS - 1) {
#ifdef BREAK_SECOND_LOOK
        polled[each] = false
#else
        polled[each] = polled[each] && stamped[each] > received[each]
#endif
    }
}

active proctype receiver()
{
    byte received[SENDERS];
    bool polled[SENDERS] = true;
    bool worked;
    byte each;
    do
    :: received[0] + received[1] == MESSAGES(0) + MESSAGES(1) -> break
    :: else ->
        if
        :: poll()
        :: park()
        :: asleep = true;
            park();
#ifdef BREAK_LAST_POLL
            worked = false;
#else
            poll();
#endif
            worked || descriptor_is_readable;
            asleep = false;
            if
            :: descriptor_is_readable = false
            :: skip
            fi
        fi
    od
}
