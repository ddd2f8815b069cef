       01  :TAG:-ACCOUNT.
           05  :TAG:-ID           PIC 9(8).
           05  :TAG:-STATUS       PIC X.
               88  :TAG:-CLOSED   VALUE 'C'.
           05  :TAG:-BALANCE      PIC S9(9)V99 COMP-3.
