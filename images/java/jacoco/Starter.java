package sealrun;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.jar.JarFile;

/**
 * An agent that starts JaCoCo's, unless the build gives this JVM one of its own: two in one JVM crash it.
 *
 * <p>Its argument is the probe's folder. That has the classes to measure in `includes`, and gets the data.
 */
public final class Starter {
  public static void premain(String folder, Instrumentation instrumentation) {
    try {
      if (!isGradle() && !hasOwnAgent()) {
        start(new File(folder), instrumentation);
      }
    } catch (Throwable error) {
      // An exception here would end the JVM.
      System.err.println("sealrun: JaCoCo did not start: " + error);
    }
  }

  /** Gradle runs tests only in its workers. */
  private static boolean isGradle() {
    return System.getProperty("sun.java.command", "").matches("(org\\.gradle\\.launcher\\.|/opt/gradle/).*");
  }

  private static boolean hasOwnAgent() {
    for (String argument : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      if (argument.matches("-javaagent:[^=]*jacoco[^=/]*(=.*)?")) {
        return true;
      }
    }
    return false;
  }

  private static void start(File folder, Instrumentation instrumentation) throws Exception {
    String includes = new String(Files.readAllBytes(new File(folder, "includes").toPath()), "UTF-8").trim();
    // A file for each JVM, so that one which is killed cannot damage the others' data.
    File data = File.createTempFile("jvm", ".exec", folder);
    JarFile agent = new JarFile("/opt/jacoco/agent.jar");
    instrumentation.appendToSystemClassLoaderSearch(agent);
    Class.forName(agent.getManifest().getMainAttributes().getValue("Premain-Class"))
        .getMethod("premain", String.class, Instrumentation.class)
        .invoke(null, "destfile=" + data + ",includes=" + includes, instrumentation);
  }
}
