"""Each feature through each way of using Relayout."""
