systole_test(canvas
  canvas_test.cpp
  USES systole_canvas)
systole_script_test(pictures pictures_test.py)
