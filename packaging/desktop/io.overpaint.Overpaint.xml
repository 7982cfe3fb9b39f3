<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-overpaint-project">
    <comment>Overpaint project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="io.overpaint.Overpaint"/>
    <glob pattern="*.overpaint"/>
  </mime-type>
</mime-info>
