"""The speed record in one command: against C, against other tools, and the tour."""

import against_c
import peers
import tour
from harness import print_machine

if __name__ == "__main__":
    print_machine()
    against_c.main(1.0)
    peers.main(1.0)
    tour.main()
