import junit.framework.AssertionFailedError;
import junit.framework.Test;
import org.apache.tools.ant.taskdefs.optional.junit.SummaryJUnitResultFormatter;
import org.apache.tools.ant.taskdefs.optional.junit.JUnitTest;

/** Prints verdicts in the form of Lombok's build, whose older releases say PASS at the end of every test. */
public class Verdicts extends SummaryJUnitResultFormatter {
    private static void say(String word, Test test, Throwable why) {
        CONSOLE.printf("[%s] %s%n%s", word, test, why == null ? "" : why.getMessage() + "\n");
    }

    private static final java.io.PrintStream CONSOLE = new java.io.PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.out), true);

    @Override public void startTestSuite(JUnitTest suite) {}

    @Override public void endTestSuite(JUnitTest suite) {}

    @Override public void addError(Test test, Throwable why) { say("ERR", test, why); }

    @Override public void addFailure(Test test, AssertionFailedError why) { say("FAIL", test, why); }

    @Override public void endTest(Test test) { say("PASS", test, null); }
}
