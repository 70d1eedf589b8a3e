"""Feetech servos: the wire protocol, the serial bus and the driver."""
