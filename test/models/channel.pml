/* The ring of btl/sm (channel.c): cells with stamps, and a count of consumed cells that returns room.
 *
 * Reordering is explicit. The sender's stores wait in a buffer and reach memory in any order, but a release
 * store only after every earlier one. The receiver may load a cell's data early unless it loads the stamp
 * with acquire, and late unless it stores the count with release. Each -DBREAK_ removes one of the three. */
#define CELLS 2
#define MESSAGES 5

byte data[CELLS];
byte stamp[CELLS];
byte consumed;

/* The sender's stores that have not reached memory; 0 for none. */
byte pending_data[CELLS];
byte pending_stamp[CELLS];

#ifdef BREAK_RELEASE_STAMP
#define MAY_STAMP(cell) true
#else
#define MAY_STAMP(cell) (pending_data[cell] == 0)
#endif

inline drain(cell)
{
    if
    :: pending_data[cell] -> data[cell] = pending_data[cell]; pending_data[cell] = 0
    :: pending_stamp[cell] && MAY_STAMP(cell) -> stamp[cell] = pending_stamp[cell]; pending_stamp[cell] = 0
    fi
}

active proctype memory()
{
end:
    do
    :: atomic { drain(0) }
    :: atomic { drain(1) }
    od
}

active proctype sender()
{
    byte position, known;
    do
    :: position == MESSAGES -> break
    :: position < MESSAGES && position - known < CELLS ->
        pending_data[position % CELLS] = position + 1;
        pending_stamp[position % CELLS] = position + 1;
        position++
    :: position < MESSAGES && position - known == CELLS && consumed != known -> known = consumed
    od
}

active proctype receiver()
{
    byte position, value;
    do
    :: position == MESSAGES -> break
    :: else ->
#ifdef BREAK_ACQUIRE_STAMP
        value = data[position % CELLS];
        stamp[position % CELLS] == position + 1;
#else
        stamp[position % CELLS] == position + 1;
#ifdef BREAK_RELEASE_COUNT
        consumed = position + 1;
#endif
        value = data[position % CELLS];
#endif
        position++;
        assert(value == position);
        consumed = position
    od
}
