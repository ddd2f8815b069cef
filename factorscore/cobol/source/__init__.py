"""From files to program text: reference formats, copybooks, directives, BMS, JCL and CSD."""
