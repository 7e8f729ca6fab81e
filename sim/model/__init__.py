"""The rules of the model, written once for both engines. `docs/model.md` says them in words.

This is what every harness has: the history, the cache, the server and the guards. `sim.mechanisms` builds on it.

A rule is a small function that decides and updates. It does no I/O, draws nothing and knows no engine,
so SimPy can call it as plain Python and Numba can compile it. Its arguments are always named alike:

    s  State     an agent's running totals, in groups named after the rules that own them
    p  Policy    the harness, the server and the prices, as numbers, in groups likewise
    h  History   the rounds held
    w  Requests  the workload, a row for each request
    d  Draws     the policy's random numbers, drawn ahead

A call to the model has three parts. A `prepare_*` rule describes it in `s.call`; the server bills it and says how
long it takes; and an `end_*` rule acts on the answer. A function that asks a question changes nothing.
Sizes are whole tokens and times are whole milliseconds.
"""
