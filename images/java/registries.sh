# Every project inherits Maven Central's address from this file. Gradle's `mavenCentral()` is the same.
unzip -p /opt/maven/home/lib/maven-model-builder-*.jar org/apache/maven/model/pom-4.0.0.xml |
    sed -n 's#.*<url>\(https://[^<]*\)</url>.*#\1#p' | grep -m 1 .
