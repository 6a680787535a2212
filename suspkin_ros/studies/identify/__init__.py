"""A car's tyres, steering and sensors, from a recorded drive."""
