"""The painter of charts with Matplotlib. It uses no global state.

figure.py   a whole figure, or one panel
chart.py    one chart's scales and words
legends.py  its legend
fitting.py  words and ticks, in the room that they have
series.py   each kind of series
style.py    our look, and the user's rcParams
"""
