"""The painter of charts with Matplotlib. It uses no global state.

figure.py   a whole figure, or one panel
chart.py    one chart's scales and legend
series.py   each kind of series
style.py    our look, and the user's rcParams
"""
