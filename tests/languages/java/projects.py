"""Small Maven and Gradle projects."""

JUNIT = (
    "<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>"
    "<version>5.10.2</version><scope>test</scope></dependency></dependencies>"
)
CART = "package shop;\n\npublic class Cart {\n  public int total(int price) {\n    return price * 2;\n  }\n}\n"
CART_TEST = """package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CartTest {
  @Test
  void doubles() {
    assertEquals(4, new Cart().total(2));
  }

  @Test
  void isEmpty() {
    assertEquals(0, new Cart().total(0));
  }
}
"""
MAIN, TEST = "src/main/java/shop/Cart.java", "src/test/java/shop/CartTest.java"
SOURCES = {MAIN: CART, TEST: CART_TEST}
SCRIPT = """plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
"""


def pom(body=JUNIT, name="shop", release="17", properties=""):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<project>\n'
        f"<modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>\n"
        f"<properties><maven.compiler.release>{release}</maven.compiler.release>{properties}</properties>\n"
        f"{body}\n</project>\n"
    )


def with_plugin(artifact, inside=""):
    return f"{JUNIT}<build><plugins><plugin><artifactId>{artifact}</artifactId>{inside}</plugin></plugins></build>"


def wrapper(version):
    address = f"https\\://gradle.example.invalid/gradle-{version}-bin.zip"
    return {
        "gradlew": "#!/bin/sh\n",
        "gradle/wrapper/gradle-wrapper.jar": "jar",
        "gradle/wrapper/gradle-wrapper.properties": f"distributionUrl={address}\n",
    }


MAVEN = {"pom.xml": pom(), **SOURCES}
GRADLE = {"settings.gradle": "", "build.gradle": SCRIPT, **SOURCES}
