"""The package as a guest in its process: threads, fork, Ctrl-C, exit, and another LLVM."""
import sys
import textwrap
import unittest

from program import EXAMPLES, ProgramTest

START = f"""
import os, signal, threading, time
import numpy as np, systole
SOURCE = "c_ij = ∑_k a_ik b_kj"
product = systole.Program(SOURCE)
heat = systole.load({str(EXAMPLES / "heat.sys")!r})
a, b = np.arange(35.0).reshape(5, 7), np.arange(21.0).reshape(7, 3)
def works(program=product): assert np.array_equal(program(a=a, b=b), a @ b)
def run_for_hours(): heat(start=np.zeros((64, 64)), T=10**10, threads=1)
def simulate_for_hours(): heat.map(n=4, T=10**10).simulate(random=1)
def press_ctrl_c(): threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
def is_stopped(job):
    try:
        press_ctrl_c()
        job()
    except KeyboardInterrupt:
        return True
"""


class Process(ProgramTest):
    def holds(self, script, before=""):
        """It must end normally, and print nothing."""
        done = self.call(sys.executable, "-B", "-c", before + START + textwrap.dedent(script))
        self.assertEqual(done.stdout + done.stderr, "")

    def test_many_threads(self):
        self.holds("""
            from concurrent.futures import ThreadPoolExecutor
            def job(k):
                x = np.full((k % 50 + 1, 7), k)
                assert np.array_equal(product(a=x, b=b), x @ b)
                if k % 100 == 0:
                    assert systole.Program(SOURCE).map(size=2).simulate(random=k).cycles == 5
            list(ThreadPoolExecutor(8).map(job, range(400)))""")

    def test_a_thread_that_has_ended_keeps_no_memory(self):
        self.holds("""
            import ctypes
            class Heap(ctypes.Structure):
                _fields_ = [("before", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]
            heap = ctypes.CDLL(None).mallinfo2
            heap.restype = Heap
            def in_use_after(threads):
                for _ in range(threads):
                    thread = threading.Thread(target=systole.Program, args=(SOURCE,))
                    thread.start()
                    thread.join()
                return heap().in_use
            earlier = in_use_after(5)
            assert in_use_after(100) - earlier < 500_000""")

    def test_ctrl_c_stops_a_call_and_a_simulation(self):
        # The timer's thread runs only if the GIL is released.
        self.holds("""
            heat(start=[[1]], T=1)
            for job in run_for_hours, simulate_for_hours:
                assert is_stopped(job)
                works(systole.Program(SOURCE))
            assert is_stopped(lambda: time.sleep(60))""")

    def test_ctrl_c_leaves_other_threads_their_results(self):
        self.holds("""
            results, done = [], threading.Event()
            def simulate():
                while not done.is_set() or not results:
                    results.append(product.map(size=2).simulate(random=1).cycles)
            other = threading.Thread(target=simulate)
            other.start()
            assert is_stopped(run_for_hours)
            done.set()
            other.join()
            assert set(results) == {5}""")

    def test_a_handler_decides_what_ctrl_c_does(self):
        self.holds("""
            presses = []
            def handler(*_):
                presses.append(1)
                if len(presses) == 2:
                    raise KeyboardInterrupt
                press_ctrl_c()
            signal.signal(signal.SIGINT, handler)
            assert is_stopped(run_for_hours) and len(presses) == 2""")

    def test_fork_beside_threads_that_call_and_compile(self):
        self.holds("""
            import multiprocessing
            large = np.ones((300, 300))
            def child(program):
                works(program)
                return program(a=large, b=large, threads=2)[0, 0]
            child(product)
            def keep(job):
                while True:
                    job()
                    time.sleep(0.001)
            for job in works, lambda: works(systole.Program(SOURCE)):
                threading.Thread(target=keep, args=(job,), daemon=True).start()
            with multiprocessing.get_context("fork").Pool(2) as pool:
                assert pool.map(child, [product] * 4) == [300] * 4
            if (pid := os.fork()) == 0:
                os._exit(int(child(product) != 300))
            assert os.waitpid(pid, 0)[1] == 0""")

    def test_exit_while_threads_work(self):
        self.holds("""
            for job in run_for_hours, simulate_for_hours:
                threading.Thread(target=job, daemon=True).start()
            time.sleep(0.5)""")

    def test_beside_numba(self):
        self.holds("works(); assert numba.njit(lambda x: x + 1)(1) == 2 and product.map(size=2).cycles == 5", before="import numba")


if __name__ == "__main__":
    unittest.main()
